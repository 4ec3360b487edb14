# debian.bash - a new Debian root, from the mirror that this machine's apt uses. It takes root.

# debian_bootstrap DIR [OPTION...]: SUITE chooses another release than Debian 12.
debian_bootstrap() {
	local mirror

	if ((EUID != 0)); then
		echo "these tests run debootstrap, which needs root" >&2
		exit 1
	fi
	# shellcheck disable=SC2016 # apt's own variable
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
	unshare --mount debootstrap --variant=minbase "${@:2}" "${SUITE:-bookworm}" "$1" \
		"${mirror:?apt knows no mirror of Debian: run apt-get update}" | tail -n 1
}
