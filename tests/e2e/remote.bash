# remote.bash - three machines: the lab, and `one` and `two`, each a network namespace with an sshd.
#
# A test sees the lab through an `ssh` on its PATH that enters it and reads $HOME/.ssh/config. Each
# host's home is $TEST_DIR/HOST, with agenttop only in ~/.local/bin. Load it after helpers.

# The login shell is looked up at each connection, in a file that the lab sees as /etc/passwd.
login_shell() {
	sed -E "/^[^:]*:[^:]*:$EUID:/s|:[^:]*$|:$(command -v "$1")|" /etc/passwd >"$MACHINES/passwd"
}

host_admin() { nsenter --target "$(<"$MACHINES/$1.pid")" --user --mount --net --preserve-credentials "${@:2}"; }
host_listens() { [[ $(host_admin "$1" ss -Hltn) ]]; }

# host_make NAME N: at 10.0.N.2, on a veth pair with the lab's device NAME.
host_make() {
	lab_admin setsid --fork unshare --net sh -c "echo \$\$ >$MACHINES/$1.pid; exec sleep infinity" \
		&>/dev/null 3>&- 4>&-
	wait_until test -s "$MACHINES/$1.pid"
	lab_admin ip -batch - <<-END
		link add $1 type veth peer name cable netns $(<"$MACHINES/$1.pid")
		address add 10.0.$2.1/24 dev $1
		link set $1 up
	END
	printf '%s\n' "address add 10.0.$2.2/24 dev cable" 'link set cable up' 'link set lo up' |
		host_admin "$1" ip -batch -
	host_admin "$1" unshare --map-user "$EUID" --map-group "${GROUPS[0]}" setsid --fork \
		"$(command -v sshd)" -D -e -f /dev/null -h "$MACHINES/key" -p 2222 -o StrictModes=no \
		-o "AuthorizedKeysFile=$MACHINES/key.pub" -o PidFile=none -o UsePAM=no -o 'AcceptEnv=*' \
		-o "ForceCommand=$MACHINES/login" </dev/null &>"$MACHINES/$1.log" 3>&- 4>&-
	wait_until host_listens "$1" || fail "$(<"$MACHINES/$1.log")"
}

machines_start() {
	export MACHINES=$BATS_FILE_TMPDIR/machines
	mkdir -p "$MACHINES/bin"
	ssh-keygen -q -t ed25519 -N '' -f "$MACHINES/key"
	# What sshd does, but with the home that the destination names.
	install /dev/stdin "$MACHINES/login" <<-'END'
		#!/bin/sh
		echo "$SHELL" >"$FAR_HOME/shell"
		cd "$FAR_HOME" && HOME=$FAR_HOME exec "$SHELL" -c "$SSH_ORIGINAL_COMMAND"
	END
	[[ ${LAB_PID:-} ]] || lab_start 4>&-
	login_shell dash
	lab_admin mount --bind "$MACHINES/passwd" /etc/passwd
	host_make one 1
	host_make two 2
	cat >"$MACHINES/bin/ssh" <<-END
		#!/bin/sh
		exec nsenter --target $LAB_PID --user --net --preserve-credentials \\
			unshare --map-user $EUID --map-group ${GROUPS[0]} $(command -v ssh) -F "\$HOME/.ssh/config" "\$@"
	END
	chmod +x "$MACHINES/bin/ssh"
}

# host_alias NAME ADDRESS [LINE...]: a destination with a home of its own.
host_alias() {
	local home=$TEST_DIR/$1

	mkdir -p "$home/.local/bin" "$home/project"
	ln -s "$(command -v agenttop)" "$home/.local/bin/agenttop"
	printf '%s\n' "Host $1" "${@:3}" "HostName $2" 'Port 2222' "IdentityFile $MACHINES/key" \
		'StrictHostKeyChecking no' 'UserKnownHostsFile /dev/null' 'LogLevel ERROR' \
		'KexAlgorithms curve25519-sha256' \
		"SetEnv FAR_HOME=$home AGENTTOP_HOME=$home/storage TEST_DIR=$TEST_DIR LANG=$LANG" >>"$HOME/.ssh/config"
}

machines_setup() {
	common_setup
	PATH=$MACHINES/bin:$PATH
	mkdir "$HOME/.ssh"
	login_shell dash
	lab_admin ip link set one up
	host_alias one 10.0.1.2
	host_alias two 10.0.2.2
}

machines_teardown() {
	on one agenttop stop --all --force &>/dev/null || true
	on two agenttop stop --all --force &>/dev/null || true
}

# on HOST COMMAND...: as a local user of that machine, in its project. No ssh is involved.
on() { (cd "$TEST_DIR/$1/project" && HOME=$TEST_DIR/$1 AGENTTOP_HOME=$TEST_DIR/$1/storage "${@:2}"); }

# stand_in HOST: standard input becomes the program that the host has as agenttop.
stand_in() {
	rm "$TEST_DIR/$1/.local/bin/agenttop"
	install /dev/stdin "$TEST_DIR/$1/.local/bin/agenttop"
}

logins() { grep -c '^Accepted' "$MACHINES/$1.log" || true; }

# host_hangs_up HOST: its sshd drops every connection.
host_hangs_up() {
	host_admin "$1" ss -Htnp state established | grep -oP 'pid=\K\d+' | lab_admin xargs kill -KILL || true
}
