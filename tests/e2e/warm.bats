# warm.bats - test which ignored files a clone gets, their times, and when a session gets a clone.
# shellcheck disable=SC2016,SC2154 # the session's shell expands these; bats sets stderr
load helpers

setup() {
	common_setup
	git_init
	printf '%s\n' node_modules /target .env '*.local' '*.key' >.gitignore
	mkdir -p web/app && echo one >web/app/main.js
	git add . && git commit -qm first
}

# put PATH...: each file holds its path.
put() { for path; do mkdir -p "$(dirname "$path")" && echo "$path" >"$path"; done; }

LIST='find . -name .git -prune -o ! -type d -printf "%P\n" | sort | grep -v "^\.gitignore$" | xargs'
DESCRIBE='find web node_modules target -printf "%p %y %m %T@ %l\n" | sort'

@test "a clone has dependency and build folders at any depth, and all files have their times" {
	put node_modules/a/index.js web/app/node_modules/b/index.js target/debug/program
	chmod 755 target/debug/program && chmod 666 node_modules/a/index.js && chmod 750 target/debug
	mkdir node_modules/{.bin,empty} && ln -s ../a/index.js node_modules/.bin/a
	ln -s app/main.js web/link && git add web/link
	echo '* text=auto' >.gitattributes
	find web node_modules target -exec touch -h -d '2020-02-02 02:02:02.123456789' {} +
	run -0 --separate-stderr in_clone a "$DESCRIBE; git diff-files; git fsck --no-dangling"
	assert_output "$(eval "$DESCRIBE")"
	assert_equal "$stderr" ''
	run -0 agenttop diff a
	assert_output ''
}

@test "only folders that tools fill are copied, not the ignored files of a folder with such a name" {
	printf '%s\n' 'vendor/*' '!vendor/.keep' /scratch >>.gitignore
	put build/script vendor/.keep && git add . && git commit -qm second
	put build/signing.key vendor/autoload.php vendor/a/b scratch/node_modules/x new/node_modules/y new/z.key \
		'odd [name]*/node_modules/z' .venv/bin/tool
	run -0 in_clone a "$LIST"
	assert_output '.venv/bin/tool build/script new/node_modules/y odd [name]*/node_modules/z vendor/.keep vendor/a/b vendor/autoload.php web/app/main.js'
	run -0 in_clone b "$LIST" --no-warm
	assert_output 'build/script vendor/.keep web/app/main.js'
	agenttop config set sandbox.warm false
	run -0 in_clone c "$LIST"
	assert_output 'build/script vendor/.keep web/app/main.js'
}

@test "changes to those folders never reach the host, and are not the session's work" {
	put node_modules/a/index.js target/program .venv/not-ignored 'odd [name]*/node_modules/z'
	before=$(eval "$DESCRIBE")
	in_clone a 'echo changed | tee -a node_modules/a/index.js .venv/not-ignored odd*/node_modules/z
		chmod 0 target/program; rm -rf target; mkdir target; echo new >target/new' --checkpoints
	assert_equal "$(eval "$DESCRIBE")" "$before"
	assert_equal "$(cat node_modules/a/index.js)" node_modules/a/index.js
	run -0 agenttop diff a --stat
	assert_output ''
	run -0 agenttop checkpoint list a -f json
	assert_json "$output" length 1
	run -0 agenttop rm a
	refute_output_has trash

	in_clone b 'rm .gitignore; git status -s' >"$TEST_DIR/status"
	assert_equal "$(<"$TEST_DIR/status")" ' D .gitignore'
	run -0 agenttop apply b --dry-run
	assert_output_has '1 file'
}

@test "what a session writes in a build folder is work once .gitignore no longer ignores it" {
	put target/program node_modules/a/index.js
	in_clone a 'rm .gitignore; echo source | tee target/release.sh >node_modules/new'
	run -0 agenttop apply a --dry-run
	assert_equal "$(grep '^ ' <<<"$output" | xargs)" 'deleted .gitignore added target/release.sh'
	in_clone b 'printf "target/*\n!target/keep.sh\n" >.gitignore; echo b | tee target/keep.sh >target/object'
	agenttop apply b -- .gitignore
	run -1 agenttop rm b
	assert_output_has 'changes to target/keep.sh'
	agenttop apply b
	assert_equal "$(echo target/*)" 'target/keep.sh target/program'
}

@test "a new ignored folder such as src/build goes to the trash, and real build folders do not" {
	printf '%s\n' build target >>.gitignore && git commit -qam second
	put web/app/build/old
	in_clone a 'mkdir build web/target; touch build/new web/app/build/new web/target/CACHEDIR.TAG'
	run -0 agenttop rm a
	refute_output_has trash
	in_clone b 'mkdir web/build; echo source >web/build/main.js'
	run -0 agenttop rm b
	assert_output_has 'ignored files that session b changed go with it: web/build/main.js'
}

@test "a repository in a dependency folder counts as work only once it changes" {
	git init -q node_modules/linked && put node_modules/linked/{committed,dirty}
	git -C node_modules/linked add committed && git -C node_modules/linked commit -qm unpushed
	in_clone a 'test -f node_modules/linked/.git/HEAD'
	agenttop rm a
	in_clone b 'git -C node_modules/linked commit -q --allow-empty -m more'
	run -1 agenttop rm b
	assert_output_has 'in node_modules/linked'
}

@test "a hidden path is not copied, from a dependency folder or over a tracked file" {
	put node_modules/a/{token,index.js} node_modules/private/x target/program
	echo secret >web/app/main.js
	tree=$AGENTTOP_HOME/state/sessions
	in_clone open true
	run -0 grep -rlE 'secret|token|private|program' "$tree"/open/clone/tree/{web,node_modules,target}
	assert_equal "${#lines[@]}" 4
	in_clone a 'test -s node_modules/a/index.js' --hide token --hide node_modules/private --hide target \
		--hide web/app/main.js
	run -1 grep -rE 'secret|token|private|program' "$tree/a/clone/tree" --exclude-dir=.git
}

@test "a folder that is too large or unreadable is left out, and the start says so" {
	put node_modules/a/index.js target/small web/node_modules/{closed,open}
	truncate -s 4100M target/large
	chmod 0 web/node_modules/closed
	run -0 --separate-stderr in_clone a "$LIST"
	assert_output 'node_modules/a/index.js web/app/main.js'
	assert_contains "$stderr" 'left out target: a clone gets no folder of more than 4.0G or 500000 files; --clone-include target copies it'
	assert_contains "$stderr" 'left out web/node_modules: something in it cannot be read'
	agenttop start a
	run -0 agenttop inspect a
	assert_output_has 'no folder of more than'
}

@test "sandbox.clone_include and .worktreeinclude name other ignored files, and a start names an .env" {
	put .env web/.env a.local web/b.local only/c.local d.key
	run -0 --separate-stderr in_clone a "$LIST"
	assert_output web/app/main.js
	assert_contains "$stderr" 'left out .env: git ignores it'
	assert_contains "$stderr" 'left out web/.env: '

	echo .worktreeinclude >>.git/info/exclude
	text=$'# settings\r\n/.env \r\n\r\n*.local\r\n!a.local'
	for encoding in UTF-8 UTF-16LE; do
		printf '\xef\xbb\xbf%s' "$text" | iconv -f UTF-8 -t $encoding >.worktreeinclude
		run -0 in_clone $encoding "$LIST"
		assert_output '.env only/c.local web/app/main.js web/b.local'
	done
	rm .worktreeinclude

	agenttop config set sandbox.clone_include '["d.key", "absent"]'
	run -0 in_clone b "$LIST" --clone-include web/.env
	assert_output 'd.key web/.env web/app/main.js'
	agenttop run -- true
}

@test "--clone from a sub-folder clones the repository, starts there, and hides by both folders' patterns" {
	put secret/a web/secret/b top
	agenttop config set sandbox.hide '["secret/*"]'
	cd web
	run -0 in_clone a 'pwd; cat ../top; find .. -path "*/secret/*" -size +0; echo two >app/main.js'
	assert_output "$PROJECT/web"$'\ntop'
	agenttop apply a
	assert_equal "$(<app/main.js)" two
	run -0 in_clone b pwd --workdir app
	assert_output "$PROJECT/web/app"
}

@test "agents.clone gives an agent in a repository a clone, unless --no-clone" {
	profiles=$(dirname "$(agenttop config path)")/profiles
	mkdir -p "$profiles" ../plain
	echo '{"command": ["sh", "-c", "echo token:$GH_TOKEN; touch made"]}' >"$profiles/maker.json"
	agenttop config set agents.clone true
	export GH_TOKEN=real
	run -0 agenttop agent maker -n a
	assert_output token:
	[[ ! -e made && -e $(agenttop path a)/made ]]
	agenttop run -- touch by-run
	agenttop agent maker --no-clone
	[[ -e made && -e by-run ]]
	run -0 agenttop agent maker -p ../plain
	assert_output_has 'starting without a clone'
	run -2 agenttop agent maker --clone --no-clone
}

@test "real npm: the tests run at once with no network, and npm ci replaces node_modules" {
	mkdir ../greeting
	echo '{"name": "greeting", "version": "1.0.0", "bin": {"greet": "index.js"}}' >../greeting/package.json
	printf '#!/usr/bin/env node\nconsole.log("hello")\n' >../greeting/index.js
	echo '{"name": "app", "scripts": {"test": "greet"}}' >package.json
	export npm_config_update_notifier=false npm_config_audit=false
	npm pack --silent ../greeting && npm install --offline --silent ./greeting-1.0.0.tgz
	git add . && git commit -qm npm
	before=$(find node_modules -printf '%p %i %C@\n')
	run -0 in_clone a 'npm test --silent; rm -rf node_modules; npm ci --offline --silent; node_modules/.bin/greet' \
		--network none --rm
	assert_output $'hello\nhello'
	assert_equal "$(find node_modules -printf '%p %i %C@\n')" "$before"
	run -127 in_clone b greet --no-warm -e "PATH=$PROJECT/node_modules/.bin:/usr/bin:/bin"
}

@test "a real venv: the tests run at once with no network" {
	python3 -m venv --without-pip .venv
	echo 'WORD = "hello"' >"$(echo .venv/lib/*/site-packages)/greeting.py"
	cat >test_greeting.py <<-'EOF'
		import unittest, greeting
		class Test(unittest.TestCase):
		    def test_word(self): self.assertEqual(greeting.WORD, "hello")
	EOF
	git add test_greeting.py && git commit -qm python
	run -0 in_clone a '. .venv/bin/activate; python -B -m unittest' --network none --rm
	assert_output_has 'Ran 1 test'
}

@test "real cargo: the tests run at once with no network, and only an edit rebuilds anything" {
	mkdir -p src data inner/src
	printf '[package]\nname = "%s"\nversion = "0.1.0"\n[lib]\ndoctest = false\n' inner >inner/Cargo.toml
	{ sed s/inner/app/ inner/Cargo.toml && printf '[dependencies]\ninner = { path = "inner" }\n'; } >Cargo.toml
	echo 'pub fn two() -> i32 { 2 }' >inner/src/lib.rs
	echo '#[test] fn adds() { assert_eq!(inner::two(), 2); }' >src/lib.rs
	echo 'fn main() { println!("cargo:rerun-if-changed=data"); }' >build.rs
	put data/deep/table
	git add . && git commit -qm cargo
	cargo test --offline --quiet
	run -0 in_clone a 'cargo test -v' --network none
	assert_output_has 'Fresh inner'
	assert_output_has 'Fresh app'
	assert_output_has '1 passed'
	refute_output_has Compiling
	run -0 in_clone b 'echo >>inner/src/lib.rs; cargo build -p inner' --network none
	assert_output_has 'Compiling inner'
}

# publish NAME: adds version 1.0.0 of a crate to the sparse registry in ../registry.
publish() {
	local dir=$TEST_DIR/$1-1.0.0 top=$PROJECT/../registry

	mkdir -p "$dir/src" "$top/${1:0:2}/${1:2:2}" "$top/files/$1/1.0.0"
	printf '[package]\nname = "%s"\nversion = "1.0.0"\n' "$1" >"$dir/Cargo.toml"
	echo 'pub fn two() -> i32 { 2 }' >"$dir/src/lib.rs"
	tar -C "$TEST_DIR" -czf "$top/files/$1/1.0.0/download" "$1-1.0.0"
	jq -nc --arg name "$1" --arg cksum "$(sha256sum <"$top/files/$1/1.0.0/download" | cut -c-64)" \
		'{$name, vers: "1.0.0", deps: [], $cksum, features: {}, yanked: false}' >"$top/${1:0:2}/${1:2:2}/$1"
}

@test "real cargo: a clone has the crates that its lockfile names, and rebuilds none of them" {
	# Debian 12's cargo has sparse registries only as an unstable feature.
	export RUSTC_BOOTSTRAP=1
	publish wanted && publish private
	echo '{"dl": "http://127.0.0.1:8123/files"}' >../registry/config.json
	python3 -m http.server -b 127.0.0.1 -d ../registry 8123 &>/dev/null 3>&- &
	wait_until curl -fs http://127.0.0.1:8123/config.json
	mkdir src .cargo
	printf '%s\n' 'unstable.sparse-registry = true' 'source.crates-io.replace-with = "mirror"' \
		'source.mirror.registry = "sparse+http://127.0.0.1:8123/"' >.cargo/config.toml
	printf '[package]\nname = "app"\nversion = "0.1.0"\n[lib]\ndoctest = false\n[dependencies]\nwanted = "1"\nprivate = "1"\n' >Cargo.toml
	echo '#[test] fn adds() { assert_eq!(wanted::two(), 2); }' >src/lib.rs
	cargo fetch --quiet
	sed -i /private/d Cargo.toml
	cargo test --quiet
	run -0 in_clone a 'cargo test -v' --network none -e RUSTC_BOOTSTRAP=1
	assert_output_has 'Fresh wanted'
	assert_output_has '1 passed'
	refute_output_has Compiling
	run -0 agenttop start a
	refute_output_has Compiling

	list='find ~/.cargo/registry -name "private*" -type f | wc -l'
	checksum=$(jq -r .cksum ../registry/pr/iv/private)
	printf '[[package]]\nname = "private"\nversion = "1.0.0"\nchecksum = "%064d"\n' 0 >>Cargo.lock
	assert_equal "$(in_clone guessed "$list")" 0
	sed -i "\$s/0\+/$checksum/" Cargo.lock
	assert_equal "$(in_clone known "$list")" 2
}
