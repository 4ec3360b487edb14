#!/usr/bin/env bash
# capture.sh SHOT... - start sessions of scripted agents, and print each shot's screen with its colours.
# shellcheck disable=SC2016 # variables expand inside the session
set -euo pipefail

terminal() { tmux -u -f "$SOURCE_DIR/tests/e2e/tmux.conf" -S ~/tmux "$@"; }

wait_for_screen() {
	local deadline=$((SECONDS + 30))

	until terminal capture-pane -p | grep -qE "$1"; do
		((SECONDS < deadline)) || { terminal capture-pane -p >&2 && exit 1; }
		sleep 0.1
	done
}

make_project() {
	local name

	git config --global user.name Ada
	git config --global user.email ada@example.org
	mkdir ~/api
	cd ~/api
	for name in wrap.py schema.sql auth.py API.md; do seq 100 >$name; done
	git init -q && git add . && git commit -qm 'Add the API'
	for name in claude codex pi; do scripted-agent --profile $name; done
}

# agent NAME PROFILE TASK SCRIPT [OPTION...]: `edit FILE ADDED REMOVED` is a turn that changes it.
agent() {
	agenttop agent "$2" -d -n "$1" --clone --prompt "$3" "${@:5}" -e 'DO=
		edit() { { seq -f "new %g" "$2"; tail -n +$(($3 + 1)) "$1"; } >/tmp/new; cat /tmp/new >"$1"; }
		'"$4"
}

# next_turn NAME SCRIPT: once its first turn is done.
next_turn() {
	agenttop wait "$1" --for idle
	agenttop send "$1" --enter "clear; state working; $2"
}

start_sessions() {
	# With a key, an agent is billed by the token; without one, it counts as on a subscription.
	export ANTHROPIC_API_KEY=not-a-real-key
	agenttop run -d -n preview -- python3 -m http.server
	agent auth claude 'reject revoked tokens' \
		'edit auth.py 31 12; says "Revoked tokens now get a 401." 41000 88000; state done; exit'
	agent flaky claude 'find the flaky test' 'runs "pytest -x tests/" 64000 171000' --budget 5
	agent schema pi 'migrate to uuid keys' 'edit schema.sql 40 22; state done'
	agent docs codex 'document the API' \
		'edit API.md 120 8; says "Shall I also add examples?" 50000 116000; state done'
	agent wrap claude 'fix the wrap bug' 'edit wrap.py 9 3; state done'
	agenttop wait auth
	next_turn schema 'runs "make migrate" 600 24000'
	next_turn wrap 'printf "\033[1m> fix the wrap bug, and push it\033[m\n\n"; '\
'says "A wide character at the last column was counted as one cell."; runs "pytest tests/test_wrap.py"; '\
'says "All 14 tests pass." 15600 62000; '\
'printf "Run \033[1mgit push origin wrap\033[m? [y/n] "; state blocked "Run: git push origin wrap"'
	agenttop wait wrap --for blocked
}

settle() { ((${1%x*} < 100)) || wait_for_screen 'blocked ([7-9]|[1-9][0-9])s '; }

shoot() {
	local theme=$1 size=$2 key

	agenttop config set ui.theme "$theme" &>/dev/null
	terminal new-session -d -x "${size%x*}" -y "${size#*x}" agenttop
	wait_for_screen agenttop
	for key in "${@:3}"; do
		terminal send-keys "$key"
		sleep 0.3
	done
	settle "$size"
	sleep 1
	echo "$size"
	terminal capture-pane -p -e -N
	printf '\f'
	terminal kill-session
}

if [[ $1 == --review ]]; then
	# shellcheck source=tests/screenshot/review.bash
	source "$SOURCE_DIR/tests/screenshot/review.bash"
	shift
fi
make_project >&2
start_sessions >/dev/null
terminal start-server \; set -s exit-empty off
for shot; do
	read -ra words <<<"$shot"
	shoot "${words[@]}"
done
agenttop stop --all --force &>/dev/null
