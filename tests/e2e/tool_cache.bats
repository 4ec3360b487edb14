# tool_cache.bats - test that the stored scan of the toolchains is used, and is never stale.
# shellcheck disable=SC2016 # the session's shell expands these

load helpers
load lived_in

inside() { agenttop run --rm "${@:2}" -- bash -ec "$1" 2>/dev/null; }
policy() { agenttop run --dry-run -- true 2>/dev/null; }
entries() { grep -l "$HOME/bin" "$AGENTTOP_HOME"/state/derived/* | xargs -r stat -c %i; }

# Whether a start uses the stored scan, and so does not replace it.
is_stored() {
	local before

	before=$(entries)
	inside true
	[[ $before && $(entries) == "$before" ]]
}

setup() {
	common_setup
	lived_in_file ~/bin/tool 755 <<<'echo tool'
	lived_in_file ~/bin/get-token 755 <<<'echo program'
	lived_in_file ~/one/bin/linked 755 <<<'echo one'
	lived_in_file ~/two/bin/linked 755 <<<'echo two'
	ln -s one ~/current
	ln -s ~/current/bin/linked ~/bin/linked
	lived_in_cargo
	export PATH=~/bin:~/later/bin:$PATH
	wait_until is_stored
}

@test "after each kind of change, the policy is that of a new scan" {
	local change before

	for change in 'touch ~/bin/id_rsa' 'chmod -x ~/bin/get-token' 'mkdir ~/bin/private' \
		'ln -sfn two ~/current' 'mkdir ~/two/lib' 'mkdir -p ~/later/bin' \
		'mkdir ~/.rustup/toolchains/beta' 'mv ~/later ~/moved; ln -s moved ~/later' \
		'mv ~/two ~/.aws; ln -s .aws ~/two' 'rm -r ~/.rustup'; do
		before=$(policy)
		eval "$change"
		policy >"$TEST_DIR/after"
		[[ $(<"$TEST_DIR/after") != "$before" ]] || fail "nothing followed from: $change"
		rm -r "$AGENTTOP_HOME/state/derived"
		assert_equal "$(<"$TEST_DIR/after")" "$(policy)"
		wait_until is_stored
		assert_equal "$(<"$TEST_DIR/after")" "$(policy)"
	done
}

@test "a new secret on PATH is masked, and an edit in place is copied, at the next start" {
	echo hidden >~/bin/api.key
	echo shown >~/bin/notes
	assert_equal "$(inside 'cat ~/bin/notes; cat ~/bin/api.key || true')" shown
	wait_until is_stored
	touch -r ~/.rustup/settings.toml "$TEST_DIR/time"
	printf X | dd of=~/.rustup/settings.toml conv=notrunc status=none
	touch -r "$TEST_DIR/time" ~/.rustup/settings.toml
	inside 'grep -q ^X ~/.rustup/settings.toml'
}

@test "a link that a volume makes writable is not followed, whatever was stored without it" {
	assert_equal "$(inside linked)" one
	refute inside linked --volume ~/bin:/shared:rw
}
