# guards.bats - test --hide, --protect and host-executed paths, and the attention that they raise.

load helpers

inside() { agenttop exec s -- sh -c "$1" </dev/null; }

# As editors and git save: a new file, renamed over the old.
save() {
	printf '%s\n' "$2" >"$1.new"
	mv "$1.new" "$1"
}

attention() { session_field s '[.attention[] | "\(.kind) \(.text)"] | join("; ")'; }

@test "--hide shows a file and a directory as empty, and changes neither" {
	mkdir -p deep/keys
	echo file-secret >.env
	echo dir-secret >deep/keys/a
	run -0 agenttop run --rm -- cat .env deep/keys/a
	assert_output $'file-secret\ndir-secret'

	agenttop run -d -n s --hide .env --hide deep/keys -- sleep 1000
	run -0 inside 'cat .env; ls -A deep/keys'
	assert_output ''
	refute inside 'echo x >.env'
	refute inside 'mv .env moved'
	refute inside 'mv deep moved'
	refute inside 'ln .env linked'
	inside 'echo x >deep/other'
	assert_equal "$(cat .env deep/keys/a)" $'file-secret\ndir-secret'
}

@test "--protect makes a path read-only and pins its parents" {
	mkdir -p a/b
	echo one >a/b/file
	agenttop run --rm -- sh -c 'echo two >a/b/file && mv a z && mv z a'

	agenttop run -d -n s --protect a/b/file -- sleep 1000
	run -0 inside 'cat a/b/file'
	assert_output two
	refute inside 'echo three >a/b/file'
	refute inside 'rm a/b/file'
	refute inside 'mv a/b a/c'
	refute inside 'mv a z'
	inside 'touch a/b/neighbour'
}

@test "a guard applies under another name: a second mount, or a link" {
	echo secret >real
	ln -s real .env
	agenttop run -d -n s --volume "$PROJECT:/again" --hide .env -- sleep 1000
	run -0 inside 'cat .env real /again/real'
	assert_output ''
	refute inside 'ln -sfn elsewhere .env'
}

@test "a guard on a path that does not exist is bad usage" {
	run -2 agenttop run --hide .evn -- true
	assert_output_has '.evn: No such file'
	run -2 agenttop run --protect nothing -- true
}

# Each file holds its own path, so `readable` prints those that a session can read.
make_files() {
	local file

	for file; do
		mkdir -p "$(dirname "$file")"
		echo "$file" >"$file"
	done
}

READ_ALL='find . -name .git -prune -o -type f ! -name .agenttop.json -exec cat {} + | LC_ALL=C sort | xargs'
readable() { agenttop run --rm "$@" -- sh -c "$READ_ALL"; }

@test "patterns hide what git ignores for the same lines, as options and as settings" {
	local lines expected options

	git init -q
	make_files .env .env.local a.pem b.pem sub/.env sub/c.pem sub/keys/k sub/deep/d.pem lib/keys config
	assert_equal "$(readable | wc -w)" 10
	set -f
	for lines in '*.pem' '.env*' '**/.env' /.env .env keys/ keys '[ab].pem' '[!a].pem' '?.pem' config \
		'sub/*.pem' '/*.pem' 'sub/**/*.pem' 'sub/**' '*.pem !c.pem' '!c.pem *.pem' '*.pem !/a.pem' \
		'*.pem !sub/** d.pem' 'sub/ !c.pem' '* !*/ !*.pem'; do
		tr ' ' '\n' <<<"$lines" >../lines
		expected=$(git ls-files --others --exclude-from=../lines | xargs)
		mapfile -t options < <(sed 's/^/--hide=/' ../lines)
		assert_equal "$lines: $(readable "${options[@]}")" "$lines: $expected"
		jq -Rn '{ sandbox: { hide: [inputs] } }' ../lines >.agenttop.json
		assert_equal "$lines: $(readable)" "$lines: $expected"
		rm .agenttop.json
	done
	agenttop run --rm --hide config -- test -s .git/config
}

@test "a value that reads as a pattern is still a literal path" {
	make_files '[id].tsx' '!x' 'a*' sub/top plain
	assert_equal "$(readable --hide '[id].tsx' --hide '!x' --hide 'a*' --hide "$PROJECT/sub/top")" plain
	echo '{ "sandbox.hide": ["[id].tsx", "!x", "a*", "~/project/sub/top", "!top"] }' >.agenttop.json
	assert_equal "$(readable)" plain
}

@test "a negation does not undo another list, and patterns reach a volume" {
	make_files a.pem ~/data/b.key ~/data/c.txt
	agenttop config set sandbox.hide '["*.pem", "~/data/*.key"]'
	echo '{ "sandbox.hide": ["!a.pem", "!*.key"] }' >.agenttop.json
	run -0 agenttop run --rm --hide '!a.pem' --volume ~/data:/data -- sh -c 'cat a.pem /data/*'
	assert_output "$HOME/data/c.txt"
}

@test "--protect takes patterns, and start matches them again" {
	make_files sub/a.lock sub/plain
	agenttop run -d -n s --protect '*.lock' -- sleep 1000
	refute inside 'echo x >sub/a.lock'
	inside 'echo x >sub/plain; echo x >b.lock'
	agenttop stop s
	agenttop start -d s
	refute inside 'echo x >b.lock'
}

@test "patterns apply in a clone, and a match that the session makes stays its work" {
	git init -q
	make_files sub/tracked.pem plain
	git add . && git -c user.name=T -c user.email=t@example.org commit -qm first
	make_files sub/untracked.pem
	assert_equal "$(readable --clone)" 'plain sub/tracked.pem sub/untracked.pem'
	agenttop run -d --clone -n s --hide '*.pem' -- sleep 1000
	assert_equal "$(inside "$READ_ALL")" plain
	inside 'echo new.pem >new.pem'
	agenttop apply s
	agenttop stop s
	agenttop start -d s
	assert_equal "$(inside "$READ_ALL")" 'new.pem plain'
	agenttop apply s
	assert_equal "$(sh -c "$READ_ALL")" 'new.pem plain sub/tracked.pem sub/untracked.pem'
}

@test "the search for patterns follows no link, and says what it cannot cover" {
	make_files ../outside/a.pem real locked/b.pem
	ln -s ../outside dir
	ln -s real inner.pem
	ln -s /etc/passwd outer.pem
	chmod 300 locked
	run -0 agenttop run --rm --hide '*.pem' --volume "$HOME/outside:/outside" -- \
		sh -c 'test -s /outside/a.pem -a -s /etc/passwd -a ! -s inner.pem -a ! -e locked/b.pem'
	chmod 700 locked
	assert_output_has 'outer.pem: it is a link to /etc/passwd'
	assert_output_has 'locked cannot be searched, so --hide applies to all of it'
	run -0 agenttop run --rm --hide '*.none' -- true
	assert_output_has '--hide *.none matches nothing'
	terminal_start 120x24
	terminal_enter "agenttop run --rm --hide 'rea?' -- true"
	wait_for_screen 'not one that appears later'
}

@test "a start is refused past the limits of patterns, and searches only where it must" {
	mkdir many
	(cd many && seq -f %g.pem 4097 | xargs touch)
	run -125 agenttop run --rm --hide '*.pem' -- true
	assert_output_has 'match more than 4096 paths'
	mkdir -p "$(printf 'd/%.0s' {1..260})"
	run -125 agenttop run --rm --hide 1.pem -- true
	assert_output_has 'more than 256 levels'
	agenttop run --rm --hide 'many/1?.pem' --hide ./many/2.pem -- true
	agenttop run --rm -- true
}

@test "with guards in more directories than can be watched, all are still restored" {
	# Longer paths are watched last.
	mkdir d{1..410} longest
	touch {d{1..410},longest}/key
	agenttop run -d -n s --hide key -- sleep 1000
	wait_until prints 'more than 400 directories' attention
	for round in 1 2; do
		save longest/key "secret $round"
		wait_until inside 'test ! -s longest/key'
	done
}

@test "a submodule's hooks are guarded among many folders, deep down, and beneath a false HEAD" {
	local module modules=(lib a/b/c/d/e/f/g/h/i/j/k/l/m/n group/lib headless)

	git init -q
	for module in "${modules[@]}"; do git init -q --bare ".git/modules/$module"; done
	(cd .git/modules && touch group/HEAD && rm headless/HEAD && seq 20000 | xargs mkdir)
	agenttop run -d -n s -- sleep 1000
	for module in "${modules[@]}"; do
		inside "touch .git/modules/$module/ordinary"
		inside "touch .git/modules/$module/hooks/pre-commit"
		[[ -e .git/modules/$module/ordinary && ! -e .git/modules/$module/hooks/pre-commit ]]
	done
	inside 'git init -q --bare .git/modules/20000/new'
	wait_until prints '.git/modules/20000/new/hooks appeared' attention
}

@test "the keeper answers while a search of a large .git/modules is under way" {
	local keeper child

	git init -q
	mkdir .git/modules
	(cd .git/modules && seq 20000 | xargs mkdir)
	agenttop run -d -n s -- sleep 1000
	keeper=$(session_field s .keeper_pid)
	stop_search() {
		touch ".git/change$RANDOM"
		for child in $(pgrep -P "$keeper"); do
			[[ $(awk '/^NSpid/ { print NF }' "/proc/$child/status") == 2 ]] || continue
			kill -STOP "$child" || continue
			while grep -qs '^State:.[RSD]' "/proc/$child/status"; do :; done
			grep -qs '^State:.T' "/proc/$child/status" && return
		done
		return 1
	}
	wait_until stop_search
	assert_equal "$(inside 'echo answered')" answered
	kill -KILL "$child"
	wait_until prints 'did not finish' attention
}

@test "past a limit of the search for host-executed paths, a session says so and a start is refused" {
	git init -q
	agenttop run -d -n s -- sleep 1000
	inside 'mkdir .git/worktrees && cd .git/worktrees && seq 3000 | xargs mkdir'
	wait_until prints 'more than 8192 paths' attention
	run -125 agenttop run --rm -- true
	assert_output_has "more than 8192 paths, at $PROJECT/.git/worktrees"
	agenttop stop s
	rm -r .git/worktrees
	mkdir -p ".git/modules/$(printf '%0200d/' {1..16})"
	run -125 agenttop run --rm -- true
	assert_output_has 'a path of more than 3072 bytes'
	rm -r .git/modules
	mkdir .git/modules
	python3 -c 'import os; [os.link(".git/HEAD" if i % 2 else ".git/description", f".git/modules/{i}") for i in range(100001)]'
	run -125 agenttop run --rm -- true
	assert_output_has 'more than 100000 directory entries'
}

@test "git configuration is read to its end, or a start and apply are refused" {
	refused() {
		run -125 agenttop run --rm -- true
		assert_output_has "$1"
	}
	git init -q
	agenttop run --clone -n s -- touch new
	git config include.path ../included
	mkdir own-hooks
	printf '[core]\nhooksPath = own-hooks\n' >last
	printf '[include]\npath = %s\n' {1..40} last >included
	agenttop run -- touch own-hooks/pre-commit
	[[ ! -e own-hooks/pre-commit ]]
	printf '[include]\npath = %s\n' {1..256} last >included
	refused 'more than 256 files'
	printf '[include]\npath = included\n' >included
	refused 'includes more than 10 deep'
	printf '[a "%05000d"]\n' 0 >included
	refused 'section names that are too long'
	head -c 5M /dev/zero | tr '\0' '\n' >included
	refused "more than 4M of text, at $PROJECT/included"
	run -1 agenttop apply s
	assert_output_has 'more than 4M of text'
	run -0 agenttop diff s
	assert_output_has 'more than 4M of text'
	rm included
	agenttop apply s
	agenttop run --rm -- touch own-hooks/pre-commit
	[[ -e own-hooks/pre-commit ]]
}

@test "hidden and protected files stay so after the host saves them anew" {
	echo old >.env
	echo old >rules
	echo old >plain
	agenttop run -d -n s --hide .env --protect rules -- sleep 1000
	for round in 1 2 3; do
		save .env "secret $round"
		save rules "rule $round"
		save plain "plain $round"
		wait_until inside 'test ! -s .env && test ! -w rules'
		run -0 inside 'cat .env rules plain'
		assert_output "rule $round"$'\n'"plain $round"
		refute inside 'echo x >>rules'
		inside 'echo x >>plain'
	done
}

@test "a hidden directory that the host removes and makes again is hidden again" {
	mkdir -p a/keys
	agenttop run -d -n s --hide a/keys -- sleep 1000
	rm -r a
	mkdir -p a/keys
	echo secret >a/keys/id
	wait_until inside 'test -d a/keys && test ! -e a/keys/id'
	refute inside 'mv a b'
}

@test "git's config is private again after the host changes it, and that is reported" {
	git init -q
	agenttop run -d -n s -- sleep 1000
	assert_equal "$(attention)" ''
	git config alias.st status
	wait_until inside 'test -L .git/config'
	wait_until prints status inside 'git config alias.st'
	inside 'git config core.fsmonitor ./planted'
	refute git config core.fsmonitor
	wait_until prints 'files .git/config was replaced' attention
}

@test "a host-executed path that appears raises attention, which outlasts the session" {
	git init -q
	agenttop run -d -n s -- sleep 1000
	inside 'touch ordinary; mkdir .vscode; echo .. >.git/commondir; touch .git/config.worktree'
	wait_until prints 'files .vscode appeared' attention
	wait_until prints 'files .git/commondir appeared' attention
	wait_until prints 'files .git/config.worktree appeared' attention
	refute_contains "$(attention)" ordinary
	agenttop stop s
	agenttop logs s
	assert_contains "$(attention)" '.vscode appeared'
}

@test "a repository that a session creates is reported" {
	agenttop run -d -n s -- sleep 1000
	inside 'git init -q'
	wait_until prints 'files .git/hooks appeared' attention
	wait_until prints 'files .git/config appeared' attention
}

@test "a foreground run ends by warning of a new host-executed path" {
	run -0 agenttop run --rm -- touch ordinary
	assert_output ''
	run -0 agenttop run --rm -- touch .envrc
	assert_output_has 'warning: .envrc appeared'
	run -1 agenttop run --rm -- touch .envrc
	refute_output_has appeared
}

@test "a directory whose modes a session took away does not unguard the hooks in it" {
	local dir

	git init -q
	git init -q --bare .git/modules/lib
	for dir in .git/modules:300 .git:000; do
		agenttop run -- chmod "${dir#*:}" "${dir%:*}"
		run -1 agenttop run -- sh -c "chmod 755 ${dir%:*}; touch .git/modules/lib/hooks/pre-commit"
		chmod 755 "${dir%:*}"
		[[ ! -e .git/modules/lib/hooks/pre-commit ]]
	done
}

@test "stop and wait warn of a new host-executed path too" {
	agenttop run -d --rm -n s -- sleep 1000
	inside 'touch .envrc'
	agenttop wait s 2>waited 3>&- &
	wait_until is_connected $!
	run -0 agenttop stop s
	assert_output_has 'warning: .envrc appeared'
	wait $! || true
	assert_contains "$(<waited)" 'warning: .envrc appeared'
}

@test "an exit that no client saw raises attention until its log is read" {
	agenttop run -d -n s -- sh -c 'exit 3'
	wait_until session_is s .status exited
	assert_equal "$(attention)" 'exit exit 3'
	agenttop logs s
	assert_equal "$(attention)" ''
}

@test "starting again clears exit attention, and stop or a foreground run raises none" {
	agenttop run -d -n s -- sh -c 'test -e ran && exec sleep 1000; touch ran'
	wait_until prints exit attention
	agenttop start -d s
	assert_equal "$(attention)" ''
	agenttop stop s
	assert_equal "$(attention)" ''
	agenttop rm s
	run -4 agenttop run -n s -- sh -c 'exit 4'
	assert_equal "$(attention)" ''
}
