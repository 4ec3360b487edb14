# fork.bats - fork, rename and restart.
# shellcheck disable=SC2016

load helpers
load conversation

setup() {
	common_setup
	git init -q
	echo one >file
	echo node_modules >.gitignore
	git add .
	git -c user.name=t -c user.email=t@example.com commit -qm first
	mock_profile
}

mock() { agenttop agent mock -d -n s "$@" -- 'exec cat' >/dev/null; }
inside() { agenttop exec "$1" -- sh -ec "$2"; }
stamped() { jq -c --arg now "$(date -u +%FT%T.%3NZ)" '.timestamp = $now'; }
converse() { { prompt "$1" && reply "$2"; } | stamped | record; }
conversation_has() { wait_until prints "$2" agenttop logs "$1" --conversation; }

@test "a fork of a clone has its files and conversation, counts only its own usage, and applies" {
	mock --clone
	inside s 'echo two >file; mkdir node_modules; echo dep >node_modules/dep; git config my.key kept'
	converse 'first task' 'first answer'
	conversation_has s 'first answer'
	run -0 agenttop fork s -d --prompt 'go another way'
	assert_output s-fork
	wait_for_log s-fork 'go another way'
	assert_equal "$(inside s-fork 'cat file node_modules/dep; git config my.key; wc -l <"$FILE"')" $'two\ndep\nkept\n2'
	NAME=s-fork converse 'second task' 'second answer'
	conversation_has s-fork 'second answer'
	assert_equal "$(agenttop logs s-fork --conversation | grep -c 'first answer')" 1
	session_is s-fork '"\(.task) \(.usage.input_tokens)"' 'go another way 10'
	assert_equal "$(inside s 'wc -l <"$FILE"')" 2
	inside s-fork 'echo new >other'
	inside s 'test ! -e other'
	agenttop rm --purge s
	inside s-fork 'git fsck --no-dangling'
	agenttop apply s-fork
	assert_equal "$(cat file other)" $'two\nnew'
}

@test "a fork --at a checkpoint has that checkpoint's files and commits, also of an ended session" {
	mock --clone
	inside s 'echo two >file; echo gone >old'
	local id
	id=$(agenttop checkpoint save s)
	inside s 'echo three >file; rm old; mkdir new; touch new/file; git add .; git -c user.name=t -c user.email=t@example.com commit -qm later'
	agenttop stop s
	agenttop fork s --at "$id" --name back --detach
	assert_equal "$(inside back 'cat file; git log --format=%s; git status --short')" $'two\nfirst\n M file\n?? old'
	run -1 agenttop fork s --at ffffffff
	run -1 agenttop fork s -n back
	assert_output_has 'the name is in use'
	assert_equal "$(agenttop list -a -f plain | sort | xargs)" 'back s'
}

@test "applying a fork --at keeps what its source has landed since the checkpoint" {
	local id
	git config user.name t
	git config user.email t@example.com
	mock --clone
	inside s 'echo a >a'
	id=$(agenttop checkpoint save s)
	inside s 'echo two >file; echo later >later'
	agenttop apply s --commit -m landed
	agenttop fork s -n f --at "$id"
	agenttop stop s
	agenttop sync s
	agenttop fork s -n after-sync --at "$id"
	for name in f after-sync; do
		inside $name "test ! -e later; echo $name >$name"
		agenttop apply $name --commit -m $name
	done
	assert_equal "$(cat a file later f after-sync | xargs)" 'a two later f after-sync'
}

@test "a fork of a session in the checkout is a clone, with that session's conversation only" {
	NAME=other agent_start
	NAME=other converse 'other task' 'other answer'
	mock
	converse 'first task' 'first answer'
	echo two >file
	local id
	id=$(agenttop checkpoint save s)
	echo three >file
	agenttop fork s -n now
	agenttop fork s -n earlier --at "$id"
	assert_equal "$(inside now 'cat file; grep -rlE "(first|other) answer" ~ | wc -l; grep -c first "$FILE"')" $'three\n1\n2'
	assert_equal "$(inside earlier 'cat file')" two
	inside now 'echo four >file'
	assert_equal "$(<file)" three
	rm -rf .git
	run -2 agenttop fork s -n none
	assert_output_has 'not a git repository'
	run -1 agenttop inspect none
}

@test "a running clone's keeper, checkpoints, usage and events follow a rename" {
	mock --clone
	converse task answer
	conversation_has s answer
	inside s 'echo two >file'
	agenttop apply s
	agenttop wait s 3>&- &
	local waiting=$!
	wait_until is_connected $waiting
	run -0 agenttop rename s tidy
	assert_output 's: renamed to tidy'
	run -1 agenttop inspect s
	assert_json "$(agenttop checkpoint list tidy -f json)" 'map(.session) | unique' '["tidy"]'
	assert_json "$(agenttop usage -f json)" 'map(.key)' '["tidy"]'
	assert_contains "$(agenttop events tidy | jq -r .event | xargs)" 'created started'
	refute_contains "$(agenttop inspect tidy)" /sessions/s/
	agenttop undo
	assert_equal "$(<file)" one
	agenttop apply tidy
	assert_equal "$(<file)" two
	agenttop wait tidy --for idle
	inside tidy 'echo three >file'
	agenttop stop tidy
	assert_exits 143 $waiting
	session_is tidy .attention '[]'
	wait_until prints end sh -c "agenttop checkpoint list tidy -f json | jq -r 'last | .cause'"
	agenttop rename tidy s
	assert_json "$(agenttop usage -f json)" 'map(.key)' '["s"]'
	agenttop start -d s
	assert_equal "$(inside s 'cat file')" three
}

@test "a rename and a comparison of the private copies never overlap" {
	local dir holder accepting
	mock --clone
	inside s 'git config my.key kept'
	agenttop stop s
	dir=$(dirname "$(dirname "$(agenttop path --force s)")")
	flock --no-fork "$dir" sleep infinity &
	holder=$!
	wait_until grep -q "FLOCK .* $holder " /proc/locks
	run -1 agenttop rename s t
	assert_output_has 'another command is using its private copies'
	# A rename that comes while a comparison waits for the lock.
	agenttop accept s --dry-run &
	accepting=$!
	wait_until grep -q -- "-> FLOCK .*:$(stat -c %i "$dir") " /proc/locks
	mv "$dir" "${dir%/s}/t"
	kill $holder
	assert_exits 1 $accepting
	[[ ! -e $dir ]]
	agenttop rename t u
	run -0 agenttop accept u --dry-run
	assert_output_has kept
}

@test "a renamed clone's guards still watch it" {
	mock --clone
	agenttop rename s t
	inside t 'echo x >.envrc; echo .. >.git/commondir'
	wait_until session_is t '.attention | map(.text) | sort' '[".envrc changed",".git/commondir appeared"]'
}

@test "rename refuses a name that is taken or malformed" {
	mock
	agenttop run -n ended -- true
	run -1 agenttop rename s ended
	assert_output_has 'the name is in use'
	run -1 agenttop rename ended s
	run -1 agenttop rename ended "$(session_field s .id)"
	assert_output_has "another session's id"
	run -2 agenttop rename s ../x
	agenttop rename s s
}

@test "restart keeps published ports, also one published live, and stops nothing that cannot start" {
	local ports='.published | map(.host_port) | sort' pid
	MY_TOKEN=x agenttop run -d -n s --network none --publish 18431:80 --pass-env MY_TOKEN -- sleep 600
	agenttop net publish s 18432:81
	agenttop run -d -n gone --rm -- sleep 600
	pid=$(session_field s .keeper_pid)
	run -1 agenttop restart s gone
	assert_output_has 'MY_TOKEN is not set'
	assert_output_has 'stopping it would remove it'
	session_is s .keeper_pid "$pid"
	session_is gone .status running
	export MY_TOKEN=x
	run -0 agenttop restart s
	assert_output 's: restarted'
	refute session_is s .keeper_pid "$pid"
	session_is s "$ports" '[18431,18432]'
	agenttop stop s
	agenttop restart s
	session_is s "$ports" '[18431,18432]'
	agenttop stop s
	agenttop net publish gone 18432:81
	agenttop start -d s
	session_is s "$ports" '[18431]'
	assert_contains "$(session_field s '.attention[0].text')" 'port 18432:81 is no longer published'
}
