#!/bin/sh
# Runs inside a sandbox for `agenttop status`, and prints "NAME yes" or "NAME no" for each
# protection. The caller gives the namespaces that it is in as $1, and its storage as $2.

say() {
	name=$1
	shift
	if "$@" 2>/dev/null; then echo "$name yes"; else echo "$name no"; fi
}

own_namespaces() {
	for kind in user mnt pid net ipc uts cgroup; do
		inside=$(readlink "/proc/self/ns/$kind") || return 1
		case $1 in *"$inside"*) return 1 ;; esac
	done
}

status_is() {
	while read -r key value; do
		[ "$key" != "$1:" ] || [ "$value" != "$2" ] || return 0
	done </proc/self/status
	return 1
}

no_capabilities() {
	status_is CapPrm 0000000000000000 && status_is CapBnd 0000000000000000
}

system_read_only() {
	found=0
	while read -r _ place _ options _; do
		case $place:$options in
		/usr:ro* | /etc:ro*) found=$((found + 1)) ;;
		esac
	done </proc/self/mounts
	[ "$found" -ge 2 ]
}

only_loopback() {
	[ "$(grep -c : /proc/net/dev)" = "$(grep -cE '^ *(lo|tunl0|sit0|ip6tnl0|.*gre.*0|.*vti0|erspan0):' /proc/net/dev)" ]
}

init_closed() {
	! cat /proc/1/environ >/dev/null
}

say namespaces own_namespaces "$1"
say capabilities no_capabilities
say privileges status_is NoNewPrivs 1
say seccomp status_is Seccomp 2
say system system_read_only
say storage [ ! -e "$2/sessions" ]
say network only_loopback
say init init_closed
