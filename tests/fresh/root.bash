# root.bash - a newcomer's machine: Debian with only make, git and sudo, and the user `newcomer`.
#
# It is removed on exit. FRESH_ROOT names a folder to keep it in instead, or one kept earlier.

source tests/support/debian.bash

as_root() { tests/fresh/enter "$ROOT" root "$1"; }
as_newcomer() { tests/fresh/enter "$ROOT" newcomer "$1"; }
step() { printf '\n== %s\n' "$*"; }

# How this machine reaches its registries: resolver, proxies, npm's address and the authorities.
lend_network() {
	local registry

	cp -L /etc/resolv.conf /etc/hosts "$ROOT/etc/"
	echo "127.0.1.1 $HOSTNAME" >>"$ROOT/etc/hosts"
	cp -L /etc/ssl/certs/ca-certificates.crt "$ROOT/etc/host-authorities.crt"
	apt-config dump Acquire::http::Proxy >"$ROOT/etc/apt/apt.conf.d/proxy"
	{
		echo NODE_EXTRA_CA_CERTS=/etc/host-authorities.crt
		if registry=$(npm config get registry 2>/dev/null); then echo "npm_config_registry=$registry"; fi
		env | grep -iE '^(https?|no)_proxy=' || true
	} >"$ROOT/etc/fresh-environment"
}

# Sets ROOT and SCRATCH. The last commit is in there, to clone, at /srv/agenttop.git.
root_make() {
	SCRATCH=$(mktemp -d /var/tmp/agenttop-fresh.XXXXXX)
	ROOT=${FRESH_ROOT:-$SCRATCH/root}
	trap 'tmux -S "$SCRATCH/tmux" kill-server 2>/dev/null || true; rm -rf --one-file-system "$SCRATCH"' EXIT
	trap 'exit 130' INT TERM HUP
	umask 022

	step "debootstrap"
	[[ -e $ROOT/usr/bin/sudo ]] || debian_bootstrap "$ROOT" --include=make,git,sudo
	lend_network
	echo force-unsafe-io >"$ROOT/etc/dpkg/dpkg.cfg.d/no-fsync"
	# It shares this machine's network, so no package may start its server.
	printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$ROOT/usr/sbin/policy-rc.d"
	echo 'newcomer ALL=(ALL) NOPASSWD: ALL' >"$ROOT/etc/sudoers.d/newcomer"
	rm -rf "$ROOT/srv/agenttop.git" "$ROOT/home/newcomer/agenttop"
	git clone --quiet --bare --depth 1 "file://$PWD" "$ROOT/srv/agenttop.git"
	as_root 'id newcomer &>/dev/null || useradd --create-home --uid 4343 --shell /bin/bash newcomer
		chown -R newcomer: /srv/agenttop.git'
}
