# images.bats - test --image, with images built from this machine's own programs.
# shellcheck disable=SC2016 # variables expand inside the session

load helpers
load images
load internet

setup_file() {
	export IMAGES=$BATS_FILE_TMPDIR IMAGE_ENV='PATH=/opt/bin:/bin FLAVOUR=plum HOME=/root'
	export SMALL=$IMAGES/small LAYERED=$IMAGES/layered
	cd "$IMAGES" || return
	small_root small
	cp -a small lowest
	mkdir -p lowest/{opaque/sub,gone}
	touch lowest/{opaque/old,opaque/sub/old,gone/file,etc/removed,etc/kept}
	tar -C small -cf small.tar .
	tar -C lowest -cf 1.tar .
	make-image tar 2.tar file:etc/.wh.removed file:.wh.gone file:etc/kept:second hard:etc/twin:etc/kept
	make-image tar 3.tar file:opaque/sub/new file:opaque/.wh..wh..opq file:opaque/late
	make-image tar other.tar file:foreign
	make-image oci layered s390x:other.tar "$ARCHITECTURE:1.tar,2.tar,3.tar"
	registry_start "$IMAGES/registry"
	registry_push layered layered:1
}

setup() {
	common_setup
	registry_trust
}

assert_layered() {
	run -0 --separate-stderr agenttop run --rm --image "$1" -- sh -c '
		echo /opaque/* /opaque/sub/* /etc/remove[d] /gon[e] /etc/.wh* /foreig[n]
		cat /etc/twin; echo "$FLAVOUR $HOME ${PATH#*:} $SHELL"'
	assert_output "/opaque/late /opaque/sub /opaque/sub/new /etc/remove[d] /gon[e] /etc/.wh* /foreig[n]
second
plum $HOME /.agenttop/bin:/opt/bin:/bin /bin/sh"
}

# refused REASON ENTRY...: an archive of those entries leaves nothing, inside the store or out.
refused() {
	make-image tar "$TEST_DIR/bad.tar" file:first "${@:2}"
	run -125 agenttop run --image "$TEST_DIR/bad.tar" -- true
	assert_output_has "$1"
	assert_equal "$(ls -A "$AGENTTOP_HOME/data/images")$(ls -A "$TEST_DIR/outside")" ''
}

@test "a three-layer image runs from a registry, for this architecture, and is pulled once" {
	assert_layered "$REGISTRY/layered:1"
	requests=$(wc -l <"$IMAGES/registry/log")
	run -0 agenttop run --rm --image "$REGISTRY/layered:1" -- true
	assert_output ''
	assert_equal "$(wc -l <"$IMAGES/registry/log")" "$requests"

	run -0 agenttop run --dry-run --image "$REGISTRY/layered:1"
	assert_json "$output" .agent_sandbox_policy.root.digest \
		"$(skopeo inspect --raw "docker://$REGISTRY/layered:1" | jq -r '.manifests[1].digest')"
}

@test "the same image runs from a layout and both archives, and is stored by digest" {
	tar -C "$LAYERED" -cf oci.tar .
	skopeo copy --quiet "oci:$LAYERED:v1" docker-archive:docker.tar:layered:1
	assert_layered "oci:$LAYERED:v1"
	assert_layered oci-archive:oci.tar
	assert_equal "$(stored image)" 1
	assert_layered docker-archive:docker.tar:layered:1
	run -125 agenttop run --image "oci:$LAYERED:v2" -- true
	assert_output_has 'no image named v2'
}

@test "a tarball and a directory run, and are unpacked again when they change" {
	cp -a "$SMALL" root
	for word in one two; do
		echo $word >root/etc/word
		tar -C root -czf root.tar.gz .
		for image in ./root root.tar.gz; do
			run -0 agenttop run --rm --image $image -- cat /etc/word
			assert_equal "${lines[-1]}" $word
		done
	done
	run -0 agenttop run --rm --image ./root -- true
	assert_output ''
	run -0 agenttop run --rm --image ./root --pull -- true
	assert_output_has unpacking
}

@test "each session has its own changes, start keeps them, and --read-only has none" {
	script='cat /mark; echo again >/mark; rm -f /bin/true'
	agenttop run -n a --image "$SMALL" -- sh -c "$script"
	run -0 agenttop start a
	assert_output again
	run -0 agenttop run --rm --image "$SMALL" -- sh -c '/bin/true && cat /mark; touch /etc/new'
	assert_output_has "can't open '/mark'"
	run -1 agenttop run --rm --image "$SMALL" --read-only -- touch /etc/new
	assert_output_has 'Read-only file system'
	run -1 agenttop run --rm --image "$SMALL" -- touch /.agenttop/gitconfig
	assert_output_has 'Read-only file system'
	for mode in --rm --read-only; do
		run -0 agenttop run $mode --image "$SMALL" -- sh -c 'ls /usr /../usr /../../home/source; true'
		assert_equal "$(grep -c 'No such file' <<<"$output")" 3
	done
	rm -rf "$AGENTTOP_HOME"
}

@test "project, home, caches and exec work on an image, whose own shell is the default" {
	touch package-lock.json
	SHELL=/bin/bash agenttop run -d -n s --image "$SMALL" 3>&-
	session_is s '.command[0]' /bin/sh
	agenttop exec s -- sh -c 'echo a >made; echo b >~/kept; echo c >$npm_config_cache/cached'
	run -0 agenttop run --rm -- sh -c 'cat made ~/kept $npm_config_cache/cached'
	assert_output $'a\nb\nc'
}

@test "private copies work on an image" {
	git init -q
	agenttop run -n s --image "$SMALL" -- sh -c 'echo "[a] b = c" >>.git/config && echo x >.git/hooks/pre-push'
	refute git config a.b
	[[ ! -e .git/hooks/pre-push ]]
	agenttop accept s
	assert_equal "$(git config a.b) $(<.git/hooks/pre-push)" 'c x'
}

@test "a musl image with no shell runs a program, and says that it has no shell" {
	mkdir -p root/lib
	printf '#include <stdio.h>\nint main(void) { return puts("from musl") < 0; }' |
		musl-gcc -x c -o root/hello -
	cp -L /lib/ld-musl-*.so.1 root/lib/
	run -0 --separate-stderr agenttop run --rm --image ./root -- /hello
	assert_output 'from musl'
	run -127 agenttop run --image ./root
	assert_output_has 'the image has no /bin/sh'
}

@test "the gateway and secrets work on an image" {
	internet_start
	internet_web 203.0.113.1 api.test
	cp -a "$SMALL" root
	curl=$(command -v curl)
	# shellcheck disable=SC2046 # a list of paths
	cp -L --parents "$curl" $(ldd "$curl" | grep -o '/[^ ]*') root
	API_KEY=real-value run -0 lab_user agenttop run --image ./root --secret API_KEY@api.test -- \
		sh -c 'echo $API_KEY; curl -sS -H "Key: $API_KEY" https://api.test; curl -s http://other.test'
	refute_output_has real-value
	assert_contains "$(<"$INTERNET/203.0.113.1.log")" 'Key: real-value'
	assert_output_has 'net allow'
}

@test "--root is uid 0, for which chown succeeds" {
	run -0 --separate-stderr agenttop run --rm --root --image "$SMALL" -- \
		sh -c 'id -un; touch /f && chown 7:7 /f && stat -c %u /f; cat /proc/self/status'
	assert_equal "${lines[0]} ${lines[1]}" 'root 0'
	assert_output_has $'CapEff:\t0000000000000000'
	run -1 agenttop run --rm --image "$SMALL" -- sh -c 'touch /f && chown 7:7 /f'
}

@test "mounts and guards resolve an image's links within its root" {
	mkdir "$TEST_DIR/outside"
	echo kept >.envrc
	cp -a "$SMALL" root
	ln -s "$TEST_DIR/outside" root/data
	ln -s /proc/self/root/proc root/work
	ln -s "$TEST_DIR/outside/hosts" root/etc/hosts
	ln -s var/home root/home
	git config --global user.name Lovelace
	run -0 agenttop run --rm --image ./root --volume "$SMALL:/data/in:ro" --volume "$SMALL:/work/in:ro" \
		-- sh -c 'ls /data/in/bin/sh /work/in/bin/sh && cat /etc/hosts ~/.config/git/config && pwd -P
		echo changed >.envrc; mv /var/home /var/away; true'
	assert_output_has "/var$PROJECT"
	assert_output_has Lovelace
	assert_output_has "can't rename '/var/home'"
	assert_equal "$(ls -A "$TEST_DIR/outside")$(<.envrc)" kept

	agenttop run -n s --image "$SMALL" -- sh -c \
		'test -L /var.moved-* && echo aside || { mv /var /away && busybox ln -s "$0" /var; }' "$TEST_DIR/outside"
	run -0 agenttop start s
	assert_output aside
	assert_equal "$(ls -A "$TEST_DIR/outside")" ''
}

@test "an archive that reaches outside is refused by name, and a plain one is not" {
	out=$TEST_DIR/outside
	mkdir "$out"
	refused "refused '../../../../../outside/x': a path with '..'" file:../../../../../outside/x
	refused "refused '$out/x': an absolute path" "file:$out/x"
	refused "refused 'up': a link that leads out" link:up:../../outside
	refused "refused 'way/x': a path through a link that leads out" "link:way:$out" file:way/x
	refused "refused 'b/x': a path through a link that leads out" link:a:. link:b:a/.. file:b/x
	refused "refused 'twin': a hard link that leads out" hard:twin:/etc/passwd
	refused "refused 'dev/sda': a device" block:dev/sda
	refused "refused 'null': a device" char:null

	make-image tar good.tar dir:real link:way:real file:way/x "link:last:$out/x" file:last \
		char:dev/null setuid:set
	run -127 agenttop run --image good.tar -- nothing
	assert_equal "$(cd "$AGENTTOP_HOME"/data/images/*/files && stat -c %a real/x last set | xargs)" \
		'755 755 755'
	assert_equal "$(ls -A "$out")" ''
}

@test "a wrong digest, another architecture, a bad whiteout and too many bytes are refused" {
	cp -a "$LAYERED" changed
	blob=$(gzip -c "$IMAGES/2.tar" >changed.gz && find changed/blobs -size +100k)
	cp changed.gz "$blob"
	run -125 agenttop run --image oci:changed -- true
	assert_output_has "layer sha256:$(basename "$blob" | cut -c-12): refused a wrong digest"

	make-image oci foreign "s390x:$IMAGES/other.tar"
	run -125 agenttop run --image oci:foreign -- true
	assert_output_has 'it is for linux/s390x'

	make-image tar parent.tar file:a/.wh...
	make-image oci parent "$ARCHITECTURE:parent.tar"
	run -125 agenttop run --image oci:parent -- true
	assert_output_has "a whiteout of '..'"

	make-image tar big.tar.gz zeros:big:2000000
	agenttop config set limits.image_size 1M
	run -125 agenttop run --image big.tar.gz -- true
	assert_output_has "refused 'big': the image unpacks to more than 1"
	assert_equal "$(stored image)$(leftovers images)" 0
	agenttop config set limits.image_size 3M
	run -127 agenttop run --image big.tar.gz -- true
}

@test "the unpacker confines itself before it opens the image" {
	ASAN_OPTIONS=detect_leaks=0 strace -f -o trace -e trace=unshare,pivot_root,capset,seccomp,openat \
		agenttop run --rm --image "$IMAGES/small.tar" -- true
	steps=$(grep -oE 'CLONE_NEWNET|pivot_root\(|capset\(|FILTER, 0, \{|"/source"' trace | head -5 | xargs -d '\n')
	assert_equal "$steps" 'CLONE_NEWNET pivot_root( capset( FILTER, 0, { "/source"'
}

@test "a source is not reached through a planted link, and a bare name is never a directory" {
	ln -s "$SMALL" planted
	run -2 agenttop run --image ./planted -- true
	assert_output_has 'a link that a session could have planted'
	run -2 agenttop run --image "$HOME" -- true
	assert_output_has sensitive
	run -2 agenttop run --image 'a b' -- true

	mkdir -p "$REGISTRY"
	cp -a "$SMALL" "$REGISTRY/absent"
	run -125 agenttop run --image "$REGISTRY/absent" -- true
	assert_output_has 'skopeo: '
	assert_output_has "write ./$REGISTRY/absent"
}

@test "a source brings in nothing that is hidden, stored, or behind a link in a volume" {
	cp -a "$SMALL/." .
	echo secret >.env
	ln -s . root
	run -2 agenttop run --hide .env --image ./root -- cat /.env
	assert_output_has 'a link that a session could have planted'
	run -2 agenttop run --hide .env --image . -- cat /.env
	assert_output_has 'would show what is hidden'
	run -0 --separate-stderr agenttop run --rm --image . -- cat /.env
	assert_output secret

	mkdir "$TEST_DIR/volume"
	ln -s "$SMALL" "$TEST_DIR/volume/root"
	run -2 agenttop run --volume "$TEST_DIR/volume:/v" --image "$TEST_DIR/volume/root" -- true
	assert_output_has 'a link that a session could have planted'
	run -0 agenttop run --rm --image "$TEST_DIR/volume/root" -- true

	AGENTTOP_HOME=$TEST_DIR/volume/store run -2 agenttop run --image "$TEST_DIR/volume" -- true
	assert_output_has "holds agenttop's own storage"
}

@test "--dry-run fetches and stores nothing" {
	run -0 agenttop run --dry-run --image "$REGISTRY/layered:1" --layers ts --root
	assert_json "$output" '.agent_sandbox_policy.root | [.digest, .uid, .layers[].name]' \
		'[null,0,"typescript"]'
	refute test -e "$AGENTTOP_HOME"
}

@test "a pull shows a bar, and an interrupted one leaves nothing" {
	python3 -c 'import socket, time
server = socket.create_server(("127.0.0.1", 5001))
time.sleep(99)' 3>&- &
	wait_until prints 5001 ss -Hltn
	terminal_start
	terminal_enter 'agenttop run --image 127.0.0.1:5001/slow -- true; echo "status $?"'
	wait_for_screen '####'
	terminal_keys C-c
	wait_for_screen 'status 130'
	refute has_process 'skopeo copy'
	assert_equal "$(stored image)$(leftovers images)" 0
}

@test "two starts at once pull once" {
	agenttop run --rm --image "$REGISTRY/layered:1" -- true 2>first 3>&- &
	agenttop run --rm --image "$REGISTRY/layered:1" -- true 2>second
	wait $!
	assert_equal "$(cat first second | grep -c pulling)" 1
}

@test "gc and clear remove an image unless it is in use, and start fetches only the same one" {
	cp -a "$SMALL" root
	agenttop run -d -n s --image ./root -- sleep 99 3>&-
	agenttop cache gc --days 0
	run agenttop cache clear --images -y
	assert_equal "$(stored image)" 1
	agenttop stop -f s
	agenttop cache clear --images -y
	assert_equal "$(stored image)" 0

	agenttop start -d s 3>&-
	agenttop stop -f s
	agenttop cache gc --days 0
	touch root/etc/new
	run -125 agenttop start -d s
	assert_output_has 'now has a different digest'
}

@test "a project's image needs trust, and its path is relative to the file" {
	cp -a "$SMALL" root
	echo '{"sandbox": {"image": "./root"}}' >.agenttop.json
	mkdir sub
	cd sub
	run -0 agenttop run --rm -- ls /usr
	run -1 agenttop --trust-local run --rm -- ls /usr
	assert_output_has "unpacking $PROJECT/root"
	run -0 agenttop --trust-local run --rm --image host -- ls /usr
}
