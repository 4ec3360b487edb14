#!/usr/bin/env bats
# completions.bats - test completion candidates, and Tab in each real shell.
# shellcheck disable=SC2016 # the shells under test expand these

load helpers

# offers WORD...: the words offered for the last one, on one line.
offers() { timeout 20 agenttop completions --offer -- "$@" | tail -n +3 | cut -f1 | sort | paste -sd' '; }

populate() {
	local config=$HOME/.config/agenttop

	agenttop run -d -n alive -- sleep 600
	agenttop run -n ancient --checkpoints -- touch made
	agenttop checkpoint list ancient -f plain | tail -n 1 >~/checkpoint-id
	mkdir -p "$config/profiles" "$config/layers/mylayer" folder
	touch "$config/profiles/"{mine,'m$(touch ran)'}.json 'notes one.txt' follow.txt
	echo '{ broken' | tee "$config/config.json" >.agenttop.json
}

# tab TYPED LINE: Tab after TYPED leaves LINE at the prompt. A mark typed next shows that it is done.
tab() {
	terminal_type "agenttop $1"
	terminal_keys Tab %
	wait_until prompt_is "agenttop $2%"
	terminal_keys C-u
	wait_until prompt_is ''
}

prompt_is() { assert_equal "$(terminal_screen | sed -n 's/^at> *//p' | tail -n 1)" "$1"; }

check_shell() {
	local id

	id=$(<~/checkpoint-id)
	wait_for_screen 'at>'
	tab 'insp' 'inspect '
	tab '-v cache g' '-v cache gc '
	tab 'run --no-we' 'run --no-websockets '
	tab 'run --network b' 'run --network bridge '
	tab 'run --network=b' 'run --network=bridge '
	tab 'run -e A=b:c --layers rust,my' 'run -e A=b:c --layers rust,mylayer '
	tab 'attach a' 'attach alive '
	tab 'start a' 'start ancient '
	tab 'diff ancient --turn l' 'diff ancient --turn last '
	tab 'diff ancient --turn=1' 'diff ancient --turn=1 '
	tab "undo ancient --to ${id:0:8}" "undo ancient --to $id "
	tab 'undo ancient -- no' 'undo ancient -- notes\ one.txt '
	tab 'checkpoint s' 'checkpoint save '
	tab 'redo an' 'redo ancient '
	tab 'exec --ended an' 'exec --ended ancient '
	tab 'agent m' 'agent mine '
	tab 'config set network.mo' 'config set network.mode '
	tab 'config set "network.mode" h' 'config set "network.mode" host '
	tab 'eval no' 'eval notes\ one.txt '
	tab 'run --hide=no' 'run --hide=notes\ one.txt '
	tab 'run -p fol' 'run -p folder/'
	tab 'cp anc' 'cp ancient:'
	tab 'cp alive:x no' 'cp alive:x notes\ one.txt '
	tab 'run --name fol' 'run --name fol'
	tab 'run --network=none -- sha512s' 'run --network=none -- sha512sum '
	tab 'exec alive -- cat no' 'exec alive -- cat notes\ one.txt '
	tab 'logs $(>ran) --ra' 'logs $(>ran) --raw '
	[[ ! -e ran ]]
	screen_lacks 'agenttop:'
}

@test "bash completes" {
	populate
	echo 'PS1="at> "; source <(agenttop completions bash)' >~/.bashrc
	terminal_start 100x24 bash --noprofile --rcfile ~/.bashrc
	check_shell
}

@test "bash-completion loads the script, and hands on the command after --" {
	populate
	mkdir -p ~/.local/share/bash-completion/completions
	agenttop completions bash >~/.local/share/bash-completion/completions/agenttop
	echo 'PS1="at> "; source /usr/share/bash-completion/bash_completion; complete -W inner tool' >~/.bashrc
	terminal_start 100x24 bash --noprofile --rcfile ~/.bashrc
	check_shell
	tab 'run -e A=b -- tool i' 'run -e A=b -- tool inner '
}

@test "zsh completes, from fpath and sourced" {
	populate
	mkdir ~/functions
	agenttop completions zsh >~/functions/_agenttop
	echo 'PS1="at> "; bindkey -e; fpath+=(~/functions); autoload compinit; compinit -u -D' >~/.zshrc
	terminal_start 100x24 zsh -d
	check_shell
	terminal_enter 'unfunction _agenttop; compdef -d agenttop; source <(agenttop completions zsh)'
	tab 'attach a' 'attach alive '
}

@test "fish completes" {
	populate
	# Without this folder, fish would start to index every manual page.
	mkdir -p ~/.config/fish/completions ~/.local/share/fish/generated_completions
	agenttop completions fish >~/.config/fish/completions/agenttop.fish
	terminal_start 100x24 fish -C 'function fish_prompt; printf "at> "; end; set fish_autosuggestion_enabled 0'
	check_shell
}

@test "every command and option of the help is offered" {
	local name first second

	while read -r first second; do
		assert_contains " $(offers '') " " $first "
		[[ -z $second ]] || assert_contains " $(offers "$first" '') " " $second "
		name=$(agenttop help "$first" ${second:+"$second"} | grep -oP '^  (-.,|   ) \K--[a-z-]+' | sort)
		assert_equal "$(offers "$first" ${second:+"$second"} --)" "${name//$'\n'/ }"
	done < <(agenttop help | grep -oP '^  \K[a-z]+( [a-z]+(?= ))?')
	[[ $name ]]
}

@test "what is offered fits its place" {
	populate
	assert_equal "$(offers logs a)" 'alive ancient'
	assert_equal "$(offers rm alive a)" ancient
	assert_equal "$(offers send alive a)$(offers nonsense '')$(offers run --tty --no-tt)" ''
	assert_equal "$(offers send alive --key es)" 'esc escape'
	assert_equal "$(offers list -fj)" json
	assert_equal "$(offers run --timeout '$T' --allow-h)" --allow-host
	assert_equal "$(offers help trust '')" 'add list revoke'
	assert_equal "$(offers config set ui.theme d)" 'dark default'
	assert_equal "$(offers config set cache.enabled '')" 'false true'
	assert_equal "$(MY_TOKEN=x offers run --pass-env MY_)" MY_TOKEN
	mkdir -p other/profiles && touch other/profiles/more.json
	assert_equal "$(offers -c other/config.json agent m)" more
	assert_equal "$(offers completions '')" 'bash fish zsh'
}

@test "checkpoints and turns are offered, also while the store is locked and after rm" {
	local ids lock

	agenttop run -n one --checkpoints -- touch a
	agenttop run -n two --checkpoints -- true
	ids=$(agenttop checkpoint list -f plain | sort | paste -sd' ')
	exec {lock}<"$(dirname "$(find "$AGENTTOP_HOME" -name log.json)")"
	flock "$lock"
	assert_equal "$(offers undo --to '')" "$ids"
	assert_equal "$(offers undo one --to '')" "$ids"
	assert_equal "$(offers diff one --turn '')" '1 last'
	assert_equal "$(offers diff two --turn '')" last
	assert_equal "$(offers diff --turn '')" last
	assert_equal "$(offers -H box diff one --turn '')$(offers -H box undo --to '')" last
	assert_matches "$(timeout 20 agenttop completions --offer -- undo --to '')" $'\tturn 1, [0-9]+s ago'
	exec {lock}<&-
	agenttop rm one
	assert_equal "$(offers diff one --turn '')" '1 last'
}

@test "a refused host is offered, and a name that a shell would act on is not" {
	agenttop run -d -n s -- sh -c 'curl -s http://blocked.test; sleep 600'
	wait_until prints blocked.test:80 offers net allow s ''
	assert_equal "$(env 'ODD_A=1' 'ODD_$(id)=1' 'ODD_;b=1' $'ODD_\e[2J=1' \
		agenttop completions --offer -- run --pass-env ODD_)" $'words\n\nODD_A\t'
}

@test "completing is silent and does not wait, whatever the settings and the storage are" {
	mkdir -p ~/.config/agenttop
	mkfifo ~/.config/agenttop/config.json .agenttop.json
	run -0 timeout 20 agenttop completions --offer -- config get ui.the
	assert_matches "$output" $'^words\n\nui.theme\t[^\n]*$'
	run -0 env AGENTTOP_HOME=/proc/nowhere agenttop completions --offer -- attach ''
	assert_output words
}

@test "with -H, completing starts no ssh and offers nothing of this machine" {
	agenttop run -n here -- true
	mkdir -p ~/bin ~/.ssh
	printf '#!/bin/sh\necho called >"%s/called"; exit 255\n' "$PWD" | install /dev/stdin ~/bin/ssh
	printf 'Host box big *.wild\n  User me\n' >~/.ssh/config
	PATH=~/bin:$PATH
	assert_equal "$(offers -H '')" 'big box'
	assert_equal "$(offers logs '')" here
	assert_equal "$(offers -H box logs '')" ''
	assert_equal "$(offers --host=box run --network b)" bridge
	run -0 agenttop completions --offer -- -H box eval ''
	assert_output words
	[[ ! -e called ]]
	run ! agenttop -H box list
	[[ -e called ]]
}

@test "an unknown shell is bad usage" {
	run -2 agenttop completions csh
	assert_output_has 'name bash, zsh or fish'
	run -2 agenttop completions
}
