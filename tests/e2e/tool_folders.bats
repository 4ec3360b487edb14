# tool_folders.bats - test the layouts of version managers, and what a project gets from around it.
#
# The programs are stand-ins. `make test-tools` has the real ones.
# shellcheck disable=SC2016 # the session's shell expands these

load helpers
load lived_in

inside() { agenttop run --rm "${@:2}" -- bash -ec "$1" 2>"$TEST_DIR/errors"; }
said() { assert_contains "$(<"$TEST_DIR/errors")" "$1"; }

@test "a session adds a version beside the host's, and cannot change those" {
	lived_in_cargo
	inside 'mkdir ~/.rustup/toolchains/nightly'
	assert_matches "$(inside 'echo ~/.rustup/toolchains/*')" 'nightly .*stable'
	[[ ! -e ~/.rustup/toolchains/nightly ]]
	refute inside 'cd ~/.rustup/toolchains/stable-*; touch new'
	said 'Read-only'
}

@test "an edit of a copy lasts until the host's file changes, and is then kept beside it" {
	lived_in_cargo
	inside 'echo "# inside" >>~/.rustup/settings.toml'
	inside 'grep inside ~/.rustup/settings.toml'
	refute grep inside ~/.rustup/settings.toml
	echo '# host' >>~/.rustup/settings.toml
	assert_equal "$(inside 'tail -qn1 ~/.rustup/settings.toml{,.replaced}')" $'# host\n# inside'
	assert_equal "$(inside 'tail -n1 ~/.rustup/settings.toml' --no-home)" '# host'
}

@test "a copy is never written through a link that a session left in its home" {
	mkdir "$TEST_DIR/outside"
	inside "ln -s $TEST_DIR/outside ~/.rustup"
	lived_in_file ~/.rustup/settings.toml <<<'version = "12"'
	inside true
	said 'copy ~/.rustup/settings.toml'
	assert_equal "$(ls -A "$TEST_DIR/outside")" ''
	inside 'rm ~/.rustup'
	inside 'grep version ~/.rustup/settings.toml'
}

@test "what the host has removed leaves no mount point, once no session uses it" {
	lived_in_uv
	agenttop run -d -n old -- sleep 600
	mv ~/.local/share/uv/python "$TEST_DIR"
	inside true
	agenttop exec old -- sh -c '$HOME/.local/share/uv/python/cpython-3.12.0-*/bin/python3.12 -V'
	agenttop stop --force old
	wait_until inside 'test ! -e ~/.local/share/uv'
}

@test "of mise's settings, variables and tokens stay out and are named" {
	lived_in_mise
	cat >>~/.config/mise/config.toml <<-END
		[env]
		DATABASE = "$(lived_in_decoy env)"
		[plugins]
		private = "https://me:$(lived_in_decoy url)@example.org/plugin"
		public = "https://example.org/plugin"
	END
	run -0 inside 'cat ~/.config/mise/config.toml'
	assert_output_has 'node = "22"'
	assert_output_has public
	refute_output_has "$LIVED_IN_DECOY"
	said 'credential_command, [env], private of'

	echo '[tools' >~/.config/mise/config.toml
	inside 'test ! -e ~/.config/mise/config.toml'
	said 'config.toml:1'
}

@test "a secret in the bin folder of an installation that a variable names is masked" {
	lived_in_program ~/jdk/bin/tool
	echo canary | tee ~/jdk/bin/notes >~/jdk/bin/signing.key
	ln -s jdk ~/current
	for top in ~/jdk ~/current; do
		run -0 env JAVA_HOME="$top" PATH="$top/bin:$PATH" agenttop run -- \
			sh -c 'grep -rsl canary "$JAVA_HOME"; true'
		assert_output ~/jdk/bin/notes
	done
}

@test "nvm is a function inside, and npm keeps its prefix in the home" {
	lived_in_file ~/.nvm/nvm.sh <<<'nvm() { echo "$* $(<"$NVM_DIR/alias/default") ${npm_config_prefix:-unset}"; }'
	lived_in_file ~/.nvm/alias/default <<<20
	assert_equal "$(inside 'nvm use; npm prefix -g')" "use 20 unset"$'\n'"$HOME/.prefix"
}

@test "a folder above the project chooses versions, but its .envrc is only reported" {
	mkdir -p ~/.nvm ~/.local/share/direnv ~/work/app
	echo "20 # $(lived_in_decoy comment)" >~/work/.nvmrc
	lived_in_decoy envrc >~/work/.envrc
	cd ~/work/app
	assert_equal "$(inside 'cat ../.nvmrc; test ! -e ../.envrc')" 20
	said 'work/.envrc: it is above the project'
	inside 'test -e ../.nvmrc'

	ln -sf .envrc ../.nvmrc
	inside 'test ! -e ../.nvmrc'
	said 'work/.nvmrc: it is a link'
}

@test "only this project's trust records are carried" {
	local records=~/.local/share/direnv/allow

	echo "$PROJECT/.envrc" | lived_in_file $records/ours
	echo ~/other/.envrc >$records/theirs
	assert_equal "$(inside "ls $records")" ours
	rm $records/ours
	inside "test ! -e $records/ours"
}

@test "a .venv gets its interpreter only from an environment that the user's files list" {
	lived_in_program ~/envs/data/bin/python-stand-in
	lived_in_file .venv/pyvenv.cfg <<<"home = $HOME/envs/data/bin"
	refute inside '$HOME/envs/data/bin/python-stand-in'
	said 'left out the Python of .venv'
	echo ~/envs/data | lived_in_file ~/.conda/environments.txt
	for _ in first again; do inside '$HOME/envs/data/bin/python-stand-in'; done
}

@test "a session cannot change a store through a hard link among the dependencies" {
	local file

	touch pnpm-lock.yaml
	for file in node_modules/.pnpm/a/index.js .venv/lib/python3/site-packages/a/b.py src/own; do
		echo stored | lived_in_file "$file" 755
		ln "$file" "$TEST_DIR/${file##*/}"
		inside "test -x $file; echo edited >>$file"
		assert_equal "$(xargs <"$file")" 'stored edited'
	done
	assert_equal "$(cat "$TEST_DIR"/{index.js,b.py,own} | xargs)" 'stored stored stored edited'
}

@test "pnpm's store is at the host's path, with none of its contents" {
	lived_in_pnpm
	touch pnpm-lock.yaml
	assert_equal "$(inside 'echo "$npm_config_store_dir"; touch "$npm_config_store_dir/new"')" "$PNPM_HOME/store"
	inside 'cd "$npm_config_store_dir"; test -e new; test ! -e v10'
	[[ ! -e $PNPM_HOME/store/new ]]
	echo 'store-dir=~/elsewhere' >~/.npmrc
	assert_equal "$(inside 'echo "$npm_config_store_dir"')" ~/elsewhere
}

@test "a lockfile below the top gets a cache, unless it is a dependency's or behind a link" {
	mkdir -p a b services/api node_modules/a "$TEST_DIR/outside"
	touch node_modules/a/yarn.lock "$TEST_DIR/outside/uv.lock"
	ln -s "$TEST_DIR/outside" linked
	inside 'test ! -e /cache'
	touch services/api/go.sum
	assert_equal "$(inside 'ls /cache')" go
	run -0 agenttop cache info
	assert_output_has 'go, for services/api/go.sum'
}

@test "in a member of a workspace, a start names the flags that bring the rest" {
	local top manifest text

	while read -r top manifest text; do
		mkdir -p ~/"$top"-space/members/app
		cd ~/"$top"-space/members/app
		touch "$manifest"
		echo "$text" >"../../$top"
		refute inside "test -e ../../$top" </dev/null
		said "start with -p $HOME/$top-space --workdir members/app"
		inside "test -e ../../$top" -p ~/"$top"-space --workdir members/app </dev/null
	done <<-'END'
		package.json        package.json   {"workspaces": ["members/*"]}
		pnpm-workspace.yaml package.json   packages:
		Cargo.toml          Cargo.toml     [workspace]
		pyproject.toml      pyproject.toml [tool.uv.workspace]
		go.work             go.mod         use ./members/app
		pom.xml             pom.xml        <modules>
	END
}

@test "a mount that is found late does not cover one that init has made already" {
	local hooks=$TEST_DIR/hooks

	git init -q
	lived_in_file "$hooks/pre-commit" 755 <<<'echo hook'
	lived_in_file "$hooks/shared/note" <<<'host'
	lived_in_file ~/other/note <<<'volume'
	git config --global core.hooksPath "$hooks"
	assert_equal "$(inside "cd $hooks; cat pre-commit shared/note; grep -c ' /usr ' /proc/mounts" \
		--volume ~/other:"$hooks/shared")" $'echo hook\nvolume\n1'
}
