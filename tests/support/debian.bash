# debian.bash - the mirror of Debian that this machine's apt uses, and a new root from it.

debian_mirror() {
	local mirror

	# shellcheck disable=SC2016 # apt's own variable
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
	echo "${mirror:?apt knows no mirror of Debian: run apt-get update}"
}

# debian_bootstrap DIR [OPTION...]: SUITE chooses another release than Debian 12.
debian_bootstrap() {
	local mirror

	if ((EUID != 0)); then
		echo "these tests run debootstrap, which needs root" >&2
		exit 1
	fi
	mirror=$(debian_mirror) || exit
	unshare --mount debootstrap --variant=minbase "${@:2}" "${SUITE:-bookworm}" "$1" \
		"$mirror" | tail -n 1
}
