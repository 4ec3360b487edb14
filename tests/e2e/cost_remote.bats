# cost_remote.bats - test `usage` and `budget` through --host, with a stand-in agent.

load helpers
load remote
load spending

setup_file() { machines_start; }
setup() { machines_setup; }
teardown() {
	machines_teardown
	common_teardown
}

@test "usage and budget act on the host" {
	HOME=$TEST_DIR/one spending_setup
	on one agenttop agent claude -d -n far --budget 1
	agenttop -H one exec far -- spend 25
	wait_until prints $'far\t100\t25' agenttop -H one usage far -f plain
	run -0 agenttop -H one budget far 2
	assert_output "far has used \$0.25 of its budget of \$2.00"
	run -0 agenttop usage -f plain
	assert_output ''
}
