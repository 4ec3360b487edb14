# network.bash - the servers and shorthands that the network*.bats files share.

load helpers
load internet

setup_file() {
	internet_start
	internet_web 203.0.113.10 good.test other.test
	internet_name echo.test 203.0.113.20
	internet_serve 0.0.0.0 7 echo-static serve 0.0.0.0 7
}

setup() {
	common_setup
	cp "$(command -v echo-static)" .
}

# sandboxed OPTION... -- COMMAND...: runs it in a new session on the lab's host.
sandboxed() { lab_user agenttop run "$@"; }

# start OPTION...: starts the session "s", in which `inside` runs commands.
start() { lab_user agenttop run -d -n s "$@" -- sleep infinity 3>&- >/dev/null; }
inside() { agenttop exec s -- "$@"; }

# row_is HOST FILTER VALUE: of the last row of `net list` for that host.
row_is() { assert_json "$(agenttop net list s -f json)" "map(select(.host == \"$1\")) | last | $2" "$3"; }

gateway_pid() { pgrep -P "$(session_field s .keeper_pid)" -f '^agenttop-gateway'; }

user_settings() {
	mkdir -p ~/.config/agenttop
	cat >~/.config/agenttop/config.json
}
