# What earlier builds stored opens whole. tests/fixtures/make-state wrote the archives.

load helpers

# Stored paths are absolute, so an archive goes back to where it was made.
unpack() {
	export HOME=/home/tester AGENTTOP_HOME=/home/tester/storage PROJECT=/home/tester/project
	rm -rf "$AGENTTOP_HOME" "$PROJECT" "$HOME/.config"
	tar -C "$HOME" -xpf "$SOURCE_DIR/tests/fixtures/$1.tar.gz"
	cd "$PROJECT" || return
}

# shows TEXT ARGUMENT...: agenttop prints just that, and warns of nothing.
shows() {
	run -0 agenttop "${@:2}"
	assert_output "$1"
}

shows_json() {
	run -0 agenttop "${@:3}"
	assert_json "$output" "$1" "$2"
}

@test "format 1: sessions, logs and screens are read" {
	unpack state-1
	shows_json 'map("\(.name) \(.status) \(.exit_code)") | join(", ")' \
		'lost lost null, pty exited 0, wrapped exited 0, pipe exited 3, fill exited 0' list -a -f json
	shows_json .policy.agent_sandbox_policy.repo_root "$PROJECT" inspect pipe
	shows_json '[.reason, .command[0], .tty]' '[null,"sh",true]' inspect lost
	shows_json .logs.stdout '{"start":6,"end":10}' inspect wrapped

	shows trusted logs pipe --stream stdout
	shows $'at home\ncached' logs pipe --stream stderr
	shows_json .text 6789 logs wrapped --since 6 --format json
	shows "$(seq 60)"$'\nred 日本語' logs pty -l 0
	shows $'last words\r' logs lost --raw
	run -0 agenttop logs pipe --stream stdout -t
	assert_contains "$output" "$(session_field pipe '.created_at[:13]')"

	run -0 agenttop screen pty
	assert_output_has $'59\n60\nred 日本語'
	shows 'last words' screen lost
}

@test "format 1: events, trust, volumes and settings are read" {
	unpack state-1
	run -0 agenttop events pipe
	assert_json "$output" .event $'created\nstarted\nended'
	shows_json 'map(.state)' '["trusted"]' trust list -f json
	shows_json 'map(.ecosystem // .kind) | sort' '["home","pip"]' cache list -f json
	shows_json '[.session.grace, .sandbox.env.GREETING]' '[3,"trusted"]' config
}

@test "format 1: sessions start again, with their volumes, and continue their logs" {
	unpack state-1
	for name in pipe pty lost; do agenttop start -d "$name"; done
	run -3 agenttop wait pipe
	shows $'trusted\ntrusted' logs pipe --stream stdout
	shows $'at home\ncached\nat home\ncached' logs pipe --stream stderr
	agenttop wait pty
	assert_equal "$(agenttop logs pty -l 0 | grep -c 'red 日本語')" 2
	shows 'at home' exec lost -- cat "$HOME/note"
	shows $'at home\ncached' run --rm -- cat "$HOME/note" /cache/pip/note
	assert_equal "$(find "$AGENTTOP_HOME" -name '*.damaged')" ""
}
