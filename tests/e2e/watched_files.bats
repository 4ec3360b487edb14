# watched_files.bats - test the alarm for writable files that the host runs. See also accept.bats.
# shellcheck disable=SC2016

load helpers
load private_copies

# append PATH... prints a script that changes or creates each.
append() { printf 'for f in %s; do mkdir -p "$(dirname $f)"; echo "#" >>$f; done' "$*"; }

# assert_alarms TEXT PATH...
assert_alarms() {
	assert_equal "$(grep -oP '\S+(?= changed: the host may execute it)' <<<"$1" | sort -u | xargs)" \
		"$(printf '%s\n' "${@:2}" | sort | xargs)"
}

@test "the user's configuration is watched where it is linked into the project, also through a clone" {
	local paths=(gitconfig git/config later/inc claude/settings.json ssh_config zshrc aliases.sh init.lua)
	local ordinary=(file claude/projects/a.json)

	mkdir -p git claude ~/.ssh ~/.config/editor/lua
	mv ~/.gitconfig gitconfig
	touch claude/settings.json ssh_config aliases.sh init.lua
	git config -f gitconfig includeIf.onbranch:other.path "$PROJECT/later/inc"
	git add . && git -c include.path="$PROJECT/gitconfig" commit -qm dotfiles
	run -0 agenttop run --rm -- sh -c "$(append "${paths[@]}")"
	refute_output_has 'the host may execute'
	git checkout -q . && git clean -qfd -e git

	ln -s "$PROJECT/gitconfig" ~/.gitconfig
	ln -s "$PROJECT/git" ~/.config/git
	ln -s "$PROJECT/claude" ~/.claude
	ln -s "$PROJECT/ssh_config" ~/.ssh/config
	ln -s "$PROJECT/zshrc" ~/.zshrc
	ln -s "$PROJECT/init.lua" ~/.config/editor/lua/init.lua
	echo "[ -t 0 ] && . \"$PROJECT\"/aliases.sh; alias e='vi $PROJECT/file'" >~/.bashrc
	run -0 agenttop run -n clone --clone -- sh -c "$(append "${paths[@]}" "${ordinary[@]}")"
	assert_alarms "$output" "${paths[@]}"
	run -0 agenttop apply clone
	assert_alarms "$output" "${paths[@]}"

	rm -r later
	session_start
	inside "$(append "${paths[@]}" "${ordinary[@]}")"
	wait_until prints 'files init.lua changed' attention
	agenttop stop s
	run -0 agenttop diff s
	assert_alarms "$output" "${paths[@]}"
}

@test "a project that is an agent's own folder is watched, without its repository" {
	CLAUDE_CONFIG_DIR=$PROJECT run -0 agenttop run --rm -- sh -c \
		"$(append settings.json history.jsonl); git commit -q --allow-empty -m more"
	assert_alarms "$output" settings.json
}

@test "all of an agent's project folder is watched, except its data" {
	local paths=(.claude/skills/x/hooks/hooks.json .claude/notify.sh .claude/agents/a.md .opencode/package.json)
	local data=(.claude/worktrees/w/file .claude/plans/a.md .claude/logs/a .claude/CLAUDE.md)

	mkdir -p .opencode/node_modules/dep
	touch .opencode/node_modules/dep/{1..4100}.js
	run -0 agenttop run --rm -- sh -c "$(append "${data[@]}")"
	refute_output_has 'the host may execute'
	run -0 agenttop run -n s -- sh -c "$(append "${paths[@]}" .opencode/node_modules/dep/1.js)"
	assert_alarms "$output" "${paths[@]}" .opencode/node_modules
	rm -r .opencode/node_modules
	run -0 agenttop diff s
	assert_alarms "$output" "${paths[@]}" .opencode/node_modules
}

@test "a script that git's configuration names, or that a hook links to, is watched" {
	local paths=(scripts/clean scripts/merge.py scripts/monitor scripts/hook scripts/conv)

	mkdir scripts
	touch scripts/{clean,merge.py,hook,conv}
	git config filter.x.clean 'scripts/clean %f'
	git config --global merge.x.driver 'python3 scripts/merge.py %A'
	git config diff.x.textconv '"$(git rev-parse --show-toplevel)/scripts/conv"'
	git config core.fsmonitor scripts/monitor
	ln -s ../../scripts/hook .git/hooks/pre-commit
	run -0 agenttop run --rm -- sh -c "$(append "${paths[@]}" scripts/other.sh)"
	assert_alarms "$output" "${paths[@]}"
}

@test "a check that outlives its session holds neither the session, its home nor its ports" {
	local keeper home='map(select(.kind == "home") | .in_use)'

	lab_start
	lab_user agenttop run -d -n s --publish 8000:80 -- sleep 600
	keeper=$(session_field s .keeper_pid)
	stop_new_child "$keeper"
	assert_json "$(agenttop cache list -f json)" "$home" '[true]'
	agenttop stop s
	wait_until test ! -e "/proc/$keeper"
	has_process '^agenttop-keeper'
	assert_json "$(agenttop cache list -f json)" "$home" '[false]'
	agenttop rm s
	lab_user agenttop run --publish 8000:80 -- true
}
