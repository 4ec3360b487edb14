# stage.bash - copy the tree and its programs to a world-readable directory, removed on exit.
#
# The checkout may be private to root, and may be edited during a test run.

remove_stage() {
	local running

	running=$(jobs -p)
	# shellcheck disable=SC2086 # a list of pids
	[[ -z $running ]] || kill $running 2>/dev/null || true
	wait
	chmod -R u+rwX "$STAGE" 2>/dev/null || true
	rm -rf "$STAGE"
}

# stage BUILD [PROGRAM...]: sets STAGE. Run from the top of the tree; PROGRAMs are relative to BUILD.
stage() {
	local build=$1 part

	STAGE=$(mktemp -d /var/tmp/agenttop-tests.XXXXXX)
	trap remove_stage EXIT
	trap 'exit 130' INT TERM HUP
	mkdir -p "$STAGE/source/build"
	find . -mindepth 1 -maxdepth 1 ! -name .git ! -name build ! -name agenttop \
		-exec cp -a --no-preserve=ownership -t "$STAGE/source" {} +
	for part in bin libexec tests/e2e/tools tests/bench/tools "${@:2}"; do
		# Installed packages are large and never rebuilt in place, so they are linked where possible.
		[[ -e $build/$part/installed ]] && cp -rlP "$build/$part" "$STAGE/source/build" 2>/dev/null ||
			[[ ! -e $build/$part ]] || (cd "$build" && cp -r --parents "$part" "$STAGE/source/build")
	done
	chmod -R a+rX "$STAGE/source"
	if ! tests/support/isolate "$STAGE" probe user true; then
		echo "hint: the tests need namespaces; if unprivileged user namespaces are disabled, run them as root" >&2
		exit 1
	fi
}
