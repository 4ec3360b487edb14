# dashboard_hosts.bash - dashboard.bash and remote.bash together, with their set-up.

load dashboard
load remote

setup_file() { machines_start; }
setup() { machines_setup; }

teardown() {
	machines_teardown
	dashboards_teardown
}
