# landing.bash - a repository, clones of it and signing keys, for the tests of commits. Load it after helpers.

make_repository() {
	git_init
	seq 30 | tee a b >c
	git add . && git commit -qm first
}

# The session's `by NAME SUBJECT` commits all files as that author.
# shellcheck disable=SC2016
BY='by() { git add -A; git commit -q --author "$1 <$1@example.org>" -m "$2"; }'

# in_clone NAME SCRIPT, and more SCRIPT for a running session s.
in_clone() { agenttop run --clone -n "$1" -- sh -ec "$BY; $2"; }
more() { agenttop exec s -- sh -ec "$BY; $1"; }

# history_is FORMAT REVISIONS LINE...
history_is() { assert_equal "$(git log --format="$1" "$2")" "$(printf '%s\n' "${@:3}")"; }

# sign_with_ssh [OPTION]: for git config.
sign_with_ssh() {
	ssh-keygen -q -t ed25519 -N '' -f ~/key
	echo "tester@example.org $(<~/key.pub)" >~/signers
	git config "$@" commit.gpgSign true
	git config "$@" gpg.format ssh
	git config "$@" user.signingKey ~/key
	git config "$@" gpg.ssh.allowedSignersFile ~/signers
}
