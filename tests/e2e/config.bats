# config.bats - test settings files, and the commands that read and write them.
# shellcheck disable=SC2154 # bats sets $stderr

load helpers

user_file() {
	mkdir -p ~/.config/agenttop
	cat >~/.config/agenttop/config.json
}

setting_is() { assert_equal "$(agenttop config get "$1")" "$2"; }

@test "later sources win, objects merge, lists replace, and hide adds up" {
	user_file <<-'END'
		{ "session": { "grace": 1 }, "limits": { "timeout": "1h" },
		  "sandbox": { "env": { "A": "user", "B": "user" }, "pass_env": ["U"], "hide": ["u"] },
		  "projects": {
		    "~/project": { "session": { "grace": 3 }, "sandbox": { "hide": "p" } },
		    "~": { "session": { "grace": 2, "log_size": "1K" } },
		    "~/proj": { "network": { "mode": "host" } } } }
	END
	echo '{ "sandbox": { "env": { "B": "local" }, "pass_env": ["L"], "hide": ["l"] } }' >.agenttop.json
	run -0 agenttop --trust-local config
	assert_json "$output" '[.session.grace, .session.log_size, .limits.timeout, .network.mode]' \
		'[3,1024,3600,"filtered"]'
	assert_json "$output" '.sandbox | [.env, .pass_env]' '[{"A":"user","B":"local"},["L"]]'
	assert_json "$output" '.sandbox.hide | join(" ")' "$PROJECT/u $PROJECT/p $PROJECT/l"

	echo "$output" >../shown.json
	assert_equal "$(agenttop -c ../shown.json --no-local config show)" "$output"
}

@test "the nearest project file counts, and its paths start from it" {
	mkdir -p a/b
	ln -s project ../link
	echo '{ "session": { "grace": 9 }, "sandbox": { "hide": "outer" } }' >.agenttop.json
	echo '{ "sandbox": { "hide": ["./x", "~/y"], "volumes": "../data:/data:ro" } }' >a/.agenttop.json
	run -0 agenttop config show --trust-local -p ../link/a/b
	assert_json "$output" '[.session.grace, .sandbox.hide[], .sandbox.volumes[]] | join(" ")' \
		"5 $PROJECT/a/x $HOME/y $PROJECT/outer $PROJECT/data:/data:ro"
}

@test "-c and AGENTTOP_CONFIG name another file, which must exist" {
	echo '{ "session.grace": 7 }' >one.json
	echo '{ "session.grace": 8 }' >two.json
	export AGENTTOP_CONFIG=one.json
	setting_is session.grace 7
	assert_equal "$(agenttop config get session.grace -c two.json)" 8
	assert_equal "$(agenttop config path)" "$PROJECT/one.json"
	run -1 agenttop -c three.json config
	assert_output_has "three.json: No such file"
}

@test "a file saved on Windows reads like a clean one, and is written back in the same format" {
	printf '// café\r\n{\r\n\t"network": { "mode": "None ", },\r\n\t"home": { "enabled": "False", "seed": ".vimrc" },\r\n}\r\n' >text
	iconv -f UTF-8 -t UTF-16 text | user_file
	setting_is network.mode none
	setting_is home.enabled false
	setting_is home.seed '[".vimrc"]'
	agenttop config set network.mode host
	sed 's/None /host/' text | iconv -f UTF-8 -t UTF-16 | cmp - "$(agenttop config path)"
}

@test "a mistake is named with its file and line, and an unknown key with the nearest" {
	printf '{\n"netwrok": {},\n"sandbox": { "hid": [], "timeout": 5 }\n}' | user_file
	run -0 --separate-stderr agenttop config
	assert_contains "$stderr" "config.json:2: unknown key 'netwrok'; did you mean 'network'?"
	assert_contains "$stderr" "config.json:3: unknown key 'sandbox.hid'; did you mean 'sandbox.hide'?"
	assert_contains "$stderr" "did you mean 'limits.timeout'?"

	printf '{ "sandbox": { "volumes": [\n"a:/a",\n"b"] } }' | user_file
	run -1 agenttop config
	assert_output_has "config.json:3: sandbox.volumes: 'b' is not HOST:GUEST"

	printf '{ "network": { "mode": "none" },\n"network.mode": "host" }' | user_file
	run -1 agenttop config
	assert_output_has 'config.json:2: duplicate key "network.mode"'

	run -1 agenttop -c /dev/zero config
	assert_output_has "at most 1048576 bytes"
}

@test "config set checks the value, and changes nothing if it is bad" {
	echo '{ "session": { "grace": "soon" } }' | user_file
	cp "$(agenttop config path)" before
	run -2 agenttop config set network.mode open
	assert_output_has "'open' is not one of filtered|"
	run -2 agenttop config set session.log_size 3
	run -2 agenttop config set session.detach_key alt-x
	assert_output_has "'alt-x' is not a control key"
	run -2 agenttop config set sandbox.hide '["a"'
	run -2 agenttop config set cache.gc_days 1 --local
	run -2 agenttop config set network.mod none
	assert_output_has "did you mean 'network.mode'?"
	cmp before "$(agenttop config path)"
	[[ ! -e .agenttop.json ]]

	agenttop config set session.grace 500ms
	setting_is session.grace 0.5
}

@test "config set names the running sessions that a network setting does not reach" {
	run -0 agenttop config set network.push deny
	refute_output_has 'keep their settings'
	agenttop run -d -n old -- cat
	run -0 agenttop config set network.push ask
	assert_output_has 'these keep their settings, also after a restart: old'
	run -0 agenttop config set ui.paste_images false
	refute_output_has 'keep their settings'
}

@test "config set writes through the user's link, keeping comments, order and mode" {
	mkdir -p ~/dotfiles ~/.config/agenttop
	printf '// mine\n{\n  "session": { "grace": 1 }, // quick\n  "cache": { "enabled": true }\n}\n' >before
	install -m 664 before ~/dotfiles/agenttop.json
	ln -s ../../dotfiles/agenttop.json ~/.config/agenttop/config.json
	agenttop config set session.grace 2
	agenttop config set cache.gc_days 3
	agenttop config unset cache.gc_days
	[[ -L ~/.config/agenttop/config.json && ! -e .agenttop.json ]]
	sed 's/: 1/: 2/' before | cmp - ~/dotfiles/agenttop.json
	assert_equal "$(stat -c %a ~/dotfiles/*)" 664
}

@test "many editors at once lose no change" {
	local pids=()

	for i in {1..12}; do
		agenttop config set "sandbox.env.V$i" "$i" &
		pids+=($!)
	done
	wait "${pids[@]}"
	assert_json "$(agenttop config get sandbox.env)" length 12
}

@test "--local edits the project file in effect here, and not the user's" {
	agenttop init
	mkdir sub
	cd sub
	agenttop config set --local session.grace 2
	setting_is session.grace 2
	[[ ! -e .agenttop.json && ! -e ~/.config ]]
}

@test "init writes a file that changes nothing, and replaces one only when forced" {
	defaults=$(agenttop config)
	mkdir sub
	agenttop init -p sub
	agenttop config init
	assert_equal "$(agenttop config -p sub 2>&1)" "$defaults"
	echo '{}' >sub/.agenttop.json
	run -1 agenttop init -p sub
	assert_output_has --force
	assert_equal "$(<sub/.agenttop.json)" '{}'
	agenttop init -f -p sub
	grep -q '// "mode": "filtered"' sub/.agenttop.json
}

@test "a link planted as the project's file is neither read nor written through" {
	echo '{}' >~/other.json
	for target in ~/other.json ~/new.json; do
		ln -s "$target" .agenttop.json
		run -1 agenttop config
		assert_output_has "it is a link"
		run -1 agenttop config set --local session.grace 1
		run -1 agenttop init
		agenttop init --force
		[[ ! -L .agenttop.json ]]
		agenttop config set --local session.grace 1
		rm .agenttop.json
	done
	assert_equal "$(<~/other.json)" '{}'
	[[ ! -e ~/new.json ]]
}

@test "a fifo as the project's file is refused at once, and --no-local gets past it" {
	mkfifo .agenttop.json
	run -1 agenttop config
	assert_output_has "not a regular file"
	assert_output_has --no-local
	agenttop config --no-local
}
