# devices.bats - test --device, in a lab whose cards are really /dev/zero and /dev/full.
# shellcheck disable=SC2016 # the session's shell expands these

load helpers
load images
load dashboard

CARD=/sys/devices/pci0000:00/0000:03:00.0

setup() {
	common_setup
	lab_start
	lab_admin sh -ec '
		mkdir "$0" && mount -t tmpfs none "$0" && cd "$0"
		mkdir -p dri/by-path pts shm empty
		node() { touch "$2" && mount --bind "/dev/$1" "$2"; }
		for name in null zero full random urandom tty; do node $name $name; done
		node zero dri/renderD128
		node full dri/card0
		node zero other
		ln -s ../renderD128 dri/by-path/pci-render
		ln -s ../other dri/elsewhere
		ln -s dri/renderD128 render
		ln -s /etc/passwd outside
		ln -s /proc/self/fd fd
		ln -s pts/ptmx ptmx
		mount -t devpts -o ptmxmode=666 none pts
		disk=$(find /dev -maxdepth 1 -type b -printf "%f\n" | head -n 1)
		[ -z "$disk" ] || node "$disk" disk
		mount --rbind . /dev' "$TEST_DIR/dev"
}

inside() { lab_user agenttop run --rm "${@:2}" -- sh -c "$1"; }

@test "only the named node is inside, and it works" {
	probe='head -c 3 /dev/dri/renderD128 | wc -c; ls -d /dev/dri/* /dev/other 2>/dev/null; true'

	run -0 inside "exec 2>/dev/null; $probe"
	assert_output 0
	run -0 inside "$probe" --device /dev/dri/renderD128
	assert_output $'3\n/dev/dri/renderD128'
	run -0 inside 'head -c 3 /dev/render | wc -c; ls /dev/dri' --device /dev/render
	assert_output $'3\nrenderD128'
}

@test "a folder gives the nodes that it has at the start, and the links among them" {
	lab_user agenttop run -d -n gpu --device /dev/dri --device /dev/null -- sleep 1000
	lab_admin sh -c 'touch /dev/dri/late && mount --bind /dev/zero /dev/dri/late'
	run -0 agenttop exec gpu -- sh -c 'head -c 2 /dev/dri/by-path/pci-render | wc -c; ls /dev/dri'
	assert_output $'2\nby-path\ncard0\nrenderD128'
	refute agenttop exec gpu -- test -e /dev/other
	session_is gpu '.policy.agent_sandbox_policy.devices | sort' '["/dev/dri/card0","/dev/dri/renderD128"]'

	dashboard_start 120x40
	terminal_type 6
	wait_until screen_matches 'Devices +/dev/dri/(card0|renderD128), /dev/dri/'

	agenttop stop gpu
	lab_user agenttop start -d gpu
	agenttop exec gpu -- test -c /dev/dri/late
}

@test "a card's own part of /sys is readable, as Mesa looks for it, also on an image" {
	lab_admin sh -ec 'mount -t tmpfs none /sys
		mkdir -p "$0/drm/renderD128" "${0%/*}/0000:04:00.0" /sys/dev/char /sys/class/drm
		echo 0x1002 >"$0/vendor"
		ln -s ../.. "$0/drm/renderD128/device"
		ln -s /sys/class/drm "$0/drm/renderD128/subsystem"
		ln -s "$0/drm/renderD128" /sys/dev/char/1:5' $CARD
	small_root "$TEST_DIR/root"
	probe="cat /sys/dev/char/1:5/device/vendor /sys/class/drm/renderD128/device/vendor
		ls ${CARD%/*}; touch $CARD/new 2>/dev/null || echo refused"

	for image in '' "$TEST_DIR/root"; do
		run -0 --separate-stderr inside "$probe" --device /dev/dri ${image:+--image "$image"}
		assert_output $'0x1002\n0x1002\n0000:03:00.0\nrefused'
	done
	refute inside "test -e $CARD"
}

@test "what is no device, or is the sandbox's own, is refused with the reason" {
	while read -r path reason; do
		run -2 inside true --device "$path"
		assert_output_has "$reason"
	done <<-'END'
		/dev has every device
		/dev/other:/dev/card has two paths
		/etc/passwd is not beneath /dev
		/dev/outside /etc/passwd is not beneath /dev
		/dev/../etc is not beneath /dev
		/dev/pts a session has its own
		/dev/shm a session has its own
		/dev/empty nor a folder that has one
		/dev/nvidia0 check that its driver is loaded
	END
}

@test "a disk needs --allow-sensitive" {
	lab_admin test -b /dev/disk || skip "this machine has no block device"
	run -2 inside true --device /dev/disk
	assert_output_has "every file on it"
	inside 'test -b /dev/disk' --device /dev/disk --allow-sensitive
}

@test "a project's sandbox.devices applies only once it is trusted" {
	echo '{ "sandbox": { "devices": ["/dev/dri"] } }' >.agenttop.json
	run -1 inside 'test -e /dev/dri'
	assert_output_has "not trusted"
	agenttop trust add
	inside 'test -c /dev/dri/card0'
}
