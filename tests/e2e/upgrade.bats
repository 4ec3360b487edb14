# upgrade.bats - open the state that earlier builds stored. tests/fixtures/make-state archived it.
# shellcheck disable=SC2016 # jq expands these

load helpers

# Stored paths are absolute, so an archive goes back to where it was made.
unpack() {
	export HOME=/home/tester AGENTTOP_HOME=/home/tester/storage PROJECT=/home/tester/project
	chmod -R u+rwX "$HOME"
	rm -rf "$AGENTTOP_HOME" "$PROJECT" ~/.config ~/bin
	tar -C "$HOME" --xattrs -xpf "$SOURCE_DIR/tests/fixtures/$1.tar.gz"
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

@test "format 1: stand-in agents resume their own conversations, with their logins" {
	unpack state-1-agent
	local id

	id=$(agenttop logs claude | sed -n 's/^--session-id \([-0-9a-f]*\) .*/\1/p')
	run -0 --separate-stderr agenttop start claude
	assert_output "--resume $id --model m"$'\nclaude-login\nturn of claude\nturn of claude'
	# The stand-in's conversation is not JSON.
	assert_contains "$stderr" 'records are not understood'
	shows 'resume --last --include-non-interactive --no-alt-screen --no-daemon --model m
codex-login
turn of codex
turn of codex' start codex
}

@test "format 1: diff shows all of a clone's work, and apply takes exactly the unapplied part" {
	unpack state-1-clone
	run -1 agenttop rm work
	assert_output_has applied
	run -0 agenttop diff work
	assert_equal "$(grep '^[-+]' <<<"$output")" "$(printf '%s\n' \
		'--- /dev/null' '+++ b/first' +applied \
		'--- a/note' '+++ b/note' -old +edited \
		'--- a/numbers' '+++ b/numbers' -1 +applied -30 +committed \
		'--- a/obsolete' '+++ /dev/null' -old \
		'--- /dev/null' '+++ b/second' +untracked)"

	run -0 agenttop apply work
	assert_equal "$(grep '^ ' <<<"$output" | xargs)" 'changed note changed numbers deleted obsolete added second'
	assert_equal "$(echo *)" 'first note numbers second'
	assert_equal "$(cat first note second)" $'applied\nedited\nuntracked'
	assert_equal "$(<numbers)" "$(echo mine && seq 2 29 && echo committed)"
	agenttop rm work
}

@test "format 1: a clone starts again with its commits, its edits and its home" {
	unpack state-1-clone
	agenttop start -d work
	shows $'committed\napplied\nfirst' exec work -- git log --format=%s
	shows $' M note\n D obsolete\n?? second' exec work -- git status --short
	shows 'at home' exec work -- cat "$HOME/note"
}

@test "format 1: git on the host works in a clone, and so does exec --ended" {
	unpack state-1-clone
	run -0 git -C "$(agenttop path work)" log --format=%s
	assert_output $'committed\napplied\nfirst'
	shows $'committed\napplied\nfirst' exec work --ended -- git log --format=%s
}

# The archives hold no programs: a session on an image mounts this one.
provide_busybox() { install -D "$(command -v busybox)" ~/busybox/sh; }

@test "format 1: a session on an image starts with its changes, though the image's source is gone" {
	unpack state-1-image
	provide_busybox
	shows $'added:changed\nedited:changed\nkept:original\nreplaced/new:changed' start image
}

stored_requests() { jq .request "$AGENTTOP_HOME"/state/sessions/*/launch.json | jq -s .; }

# assert_keys_kept OLD NEW: two arrays of requests. Each key in OLD is in NEW, with the same value.
assert_keys_kept() {
	assert_json "[$1, $2]" 'transpose | map(.[1] as $new | .[0] | to_entries[]
		| select(.key as $key | ($new | has($key) | not) or $new[$key] != .value).key) | unique' '[]'
}

@test "format 1: every key of a request is read and written back unchanged" {
	unpack state-1-requests
	local old new

	old=$(stored_requests)
	# All 92 keys vary, except for the one home and three that a launch clears before it stores them.
	assert_json "$old" 'map(to_entries[]) | group_by(.key) | [length, (.[] | unique | select(length == 1)[0].key)]' \
		'[92,"base.pull","cache_fresh","pass_env","user_home"]'
	new=$(printf '%s\n' "$AGENTTOP_HOME"/state/sessions/*/launch.json | xargs -n 1 rewrite-request | jq -s .)
	assert_keys_kept "$old" "$new"
}

@test "format 1: sessions start again with every option, and stand-ins for the cloud tools" {
	unpack state-1-requests
	provide_busybox
	local old name

	# A headless agent resumes on a terminal.
	old=$(stored_requests | jq '(.[] | select(.["agent.headless"]).tty) = true')
	# The archive's stand-in answers only `gcloud auth print-access-token`.
	cat >~/bin/gcloud <<-'END'
		#!/bin/sh
		echo '{"credential": {"access_token": "token", "token_expiry": "2099-01-01T00:00:00Z"}}'
	END
	export PATH=~/bin:$PATH API_KEY=made-up GH_TOKEN=made-up GROQ_API_KEY=made-up
	for name in agent network files bare image; do
		agenttop start -d $name
		agenttop wait $name
	done
	assert_keys_kept "$old" "$(stored_requests)"
}
