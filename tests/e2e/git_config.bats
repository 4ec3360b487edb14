# git_config.bats - git and ssh inside have the user's configuration, without its credentials.

load helpers

setup() {
	common_setup
	export GIT_CONFIG_NOSYSTEM=1
	git config --global user.name Ada
	git config --global user.email ada@example.org
	git init -q -b main .
	git commit -q --allow-empty -m first
}

inside() { agenttop run --rm "${@:2}" -- bash -ec "$1" 2>"$TEST_DIR/errors" || fail "$(<"$TEST_DIR/errors")"; }
same_inside() { assert_equal "$(inside "$@")" "$(bash -ec "$1")"; }
left_out() { written_policy "$@" | jq -r '.. | .left_out? // empty | .[] | "\(.what): \(.why)"'; }

# put FILE [MODE]: writes standard input there.
put() {
	mkdir -p "$(dirname "$1")"
	cat >"$1"
	chmod "${2:-644}" "$1"
}

start_agent() {
	export SSH_AUTH_SOCK=$TEST_DIR/agent
	ssh-agent -D -a "$SSH_AUTH_SOCK" &>/dev/null 3>&- &
	mkdir -p ~/.ssh
	ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_work
	wait_until ssh-add ~/.ssh/id_work
}

@test "every level applies in git's order, also with an empty environment" {
	unset GIT_CONFIG_NOSYSTEM
	export GIT_CONFIG_SYSTEM=$TEST_DIR/system GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=A.Order GIT_CONFIG_VALUE_0=counted
	export GIT_CONFIG_PARAMETERS="'a.order'='it'\\''s' 'a.old=form'" GIT_AUTHOR_NAME=Grace
	printf '[a]\norder = system\n' >"$GIT_CONFIG_SYSTEM"
	printf '\xef\xbb\xbf[a]\r\n order = xdg ; comment\r\n flag\r\n text = " x\\"#\\n"\r\n' | put ~/dotfiles/config
	mkdir -p ~/.config/git
	ln -s ../../dotfiles/config ~/.config/git/config
	git config --file ~/.gitconfig a.order global
	git config a.order local
	same_inside 'git config --show-scope --get-all a.order; git config --bool a.flag; git config a.text
		git config a.old; env -i HOME="$HOME" git config user.name; git var GIT_AUTHOR_IDENT | cut -d" " -f1'
	assert_equal "$(inside 'GIT_CONFIG_GLOBAL=/dev/null git config user.name || echo none')" none
	assert_equal "$(inside 'git config user.name' -e XDG_CONFIG_HOME=/tmp)" Ada
}

@test "git config --global reads the host's settings, and what it sets survives a change of them" {
	printf '[user]\nemail = work@example.org\n' >~/work
	git config --global include.path work
	git config --global pull.rebase true
	same_inside 'git config --global user.name; git config --global user.email; git config user.email'

	inside 'git config --global user.name Inside; git config --global --unset pull.rebase'
	git config --global a.b new
	assert_equal "$(inside 'git config --get-all user.name; git config pull.rebase; git config a.b')" $'Inside\ntrue\nnew'
	assert_equal "$(inside 'git config --global user.name Again; git config user.name')" Again
	assert_equal "$(inside 'git config --global a.b c; git config --global user.name' --no-home)" Ada
	assert_equal "$(git config user.name)" Ada

	agenttop run -d -n first -- sleep 99
	git config --global a.b newer
	assert_equal "$(inside 'git config a.b')" newer
	assert_equal "$(agenttop exec first -- git config a.b)" new

	inside true --volume ~/work:"$HOME/.config/git/config:ro"
	assert_equal "$(inside 'git config user.name; git config a.b')" $'Again\nnewer'

	mkdir ~/target
	inside 'rm -r ~/.config/git; ln -s ~/target ~/.config/git'
	assert_equal "$(inside 'git config a.b')" newer
	assert_equal "$(ls -A ~/target)" ''
}

@test "conditional includes hold as on the host, and follow a change of branch or remote" {
	local condition count=0

	ln -s "$HOME" "$TEST_DIR/link"
	for condition in 'gitdir:~/project/' 'gitdir/i:~/PROJECT/' gitdir:project/.git 'gitdir:./*/.git' \
		'gitdir:~/other/' 'gitdir:/*/.git' 'gitdir:~/project' 'gitdir:~/project/nested/' onbranch:main \
		onbranch:topic/ 'hasconfig:remote.*.url:git@work:*/**'; do
		count=$((count + 1))
		printf '[a]\nseen = %s\n' "$condition" >~/part$count
		git config --global "includeIf.$condition.path" part$count
	done
	same_inside 'git config --get-all a.seen'
	assert_equal "$(inside 'git config --get-all a.seen' --project-at /src)" "$(git config --get-all a.seen)"
	run -0 inside 'git switch -qc topic/x; git config --get-all a.seen
		git init -q nested; cd nested; git remote add origin git@work:team/app; git config --get-all a.seen'
	assert_output_has onbranch:topic/
	assert_output_has hasconfig
	assert_output_has project/nested/
	refute_output_has onbranch:main

	git config --global "includeIf.gitdir:$TEST_DIR/link/project/.path" part5
	assert_contains "$(inside 'git config --get-all a.seen')" other
}

@test "the ignore and attributes files, the templates, hooks and programs that settings name are there" {
	echo '*.local' | put ~/.config/git/ignore
	echo '*.up filter=upper' | put ~/.config/git/attributes
	echo '# Say why' | put ~/.gitmessage
	printf '#!/bin/sh\ntr a-z A-Z\n' | put ~/'my tools/upper' 755
	printf '#!/bin/sh\n. "$HOME/lib/trailer.sh"\n' | put ~/dotfiles/commit-msg 755
	put ~/lib/trailer.sh <<<'printf "\nChecked: yes\n" >>"$1"'
	echo template | put ~/template/info/note
	mkdir ~/.githooks
	ln -s ../dotfiles/commit-msg ~/.githooks/
	put ~/.config/git/config <<-'END'
		[core]
		hooksPath = ~/.githooks
		[commit]
		template = ~/.gitmessage
		[init]
		templateDir = ~/template
		[filter "upper"]
		clean = \"$HOME/my tools/upper\"
	END
	echo secret >keys.local
	echo text >a.up
	run -0 inside 'git add -A; git commit -qm second; cat "$(git config --path commit.template)"
		git init -q /tmp/new; cat /tmp/new/.git/info/note; ! touch ~/.githooks/x'
	assert_output $'# Say why\ntemplate'
	assert_equal "$(git ls-files)" a.up
	assert_equal "$(git show HEAD:a.up)" TEXT
	assert_contains "$(git log -1)" 'Checked: yes'
	assert_equal "$(left_out)" ''

	mkdir sub
	echo '*.log' >.gitignore
	touch sub/{a.local,a.log,kept}
	assert_equal "$(cd sub && inside 'git ls-files --others --exclude-standard')" kept
}

@test "credentials stay out, and each is reported" {
	put ~/.config/git/config <<-'END'
		# token: hunter2comment
		[github]
		user = ada
		token = hunter2key
		[http "https://git.example"]
		extraHeader = Authorization: Bearer hunter2header
		[url "https://ada:hunter2url@git.example/"]
		insteadOf = work:
		[credential]
		helper = store
		[alias]
		ci = !CI_TOKEN=hunter2alias ci
		[filter "crypt"]
		clean = encrypt --password=hunter2filter
		[core]
		hooksPath = ~/hooks
		editor = code --wait
	END
	printf '#!/bin/sh\nAPI_TOKEN=hunter2hook notify\n' | put ~/hooks/post-commit 755
	echo hunter2file | put ~/hooks/.env
	echo '# hunter2ignore' | put ~/.config/git/ignore
	run -0 inside 'git config -l; git ls-remote --get-url work:app; grep -rs "hunter[2]" ~ /.agenttop /etc/gitconfig || true'
	refute_output_has hunter2
	assert_output_has github.user=ada
	assert_output_has filter.crypt.required=true
	assert_output_has https://git.example/app
	refute grep -rs hunter2 "$AGENTTOP_HOME" "$TEST_DIR/errors"
	run -0 left_out
	for name in github.token extraheader url.https://git.example/ credential.helper alias.ci filter.crypt \
		core.editor hooks/post-commit hooks/.env; do
		assert_output_has "$name"
	done
	run -1 agenttop run --rm -- cat ~/.gitconfig
	refute_output_has --volume
	assert_contains "$(inside 'cat /host/config' --volume ~/.config/git:/host:ro)" hunter2key
}

@test "a hook with a token runs without it, and still refuses a commit" {
	git config --global core.hooksPath ~/hooks
	put ~/hooks/pre-commit 755 <<-'END'
		#!/bin/sh
		# Refuses keys such as AKIAIOSFODNN7EXAMPLE
		. ~/lib/check.sh
	END
	put ~/lib/check.sh <<-'END'
		: "${JIRA_TOKEN:-hunter2hook}"
		! git diff --cached | grep -q 'AKIA[0-9A-Z]\{16\}'
	END
	echo AKIAABCDEFGHIJKLMNOP >key
	run -0 inside 'git commit -q --allow-empty -m plain; git add key; git commit -qm key || echo refused
		cat ~/hooks/pre-commit ~/lib/check.sh'
	assert_output_has refused
	assert_output_has 'such as left-out'
	refute_output_has hunter2
	assert_contains "$(left_out)" 'the tokens in ~/hooks/pre-commit'
}

@test "a file or symlink that a session can write brings in nothing else" {
	echo private | put ~/notes
	printf '[a]\nb = private\n' | put ~/more
	printf '[a]\nc = shared\n[commit]\ntemplate = ~/notes\n[include]\npath = ~/more\n' | put shared
	git config --global include.path "$PROJECT/shared"
	git config core.excludesFile ~/notes
	ln -s ~/notes link
	git config --global core.attributesFile "$PROJECT/link"
	probe='git config a.c; grep -rsh private ~/notes ~/.config /.agenttop || true'
	assert_equal "$(inside "$probe")" shared
	run -0 left_out
	assert_output_has 'commit.template'
	assert_output_has 'core.attributesfile'
	assert_output_has 'core.excludesfile'
	assert_output_has '/more, for git'\''s configuration: a file that sessions can write names it'

	cp shared ~/trusted
	git config --global include.path ~/trusted
	assert_contains "$(inside "$probe")" private
	refute_contains "$(inside "$probe" --hide ~/notes --hide ~/more)" private
}

@test "commits are signed through the ssh-agent, whichever file names the key" {
	start_agent
	echo "ada@example.org $(<~/.ssh/id_work.pub)" >~/.ssh/allowed_signers
	git config --global gpg.ssh.allowedSignersFile ~/.ssh/allowed_signers
	for scope in --local --global; do
		git config $scope gpg.format ssh
		git config $scope commit.gpgSign true
		for key in ~/.ssh/id_work.pub ~/.ssh/id_work; do
			git config $scope user.signingKey "$key"
			assert_equal "$(inside 'git commit -q --allow-empty -m x; git log -1 --format=%G?')" G
		done
		assert_equal "$(inside 'git commit -q --allow-empty -m x; git log -1 --format=%G?' --no-ssh-agent)" N
		assert_contains "$(left_out --no-ssh-agent)" 'commit.gpgsign: the session has no ssh-agent'
		[[ $scope == --global ]] || git config --remove-section commit
		[[ $scope == --global ]] || git config --remove-section user
	done
	assert_equal "$(inside 'grep -rls "PRIVATE KEY" ~ /.agenttop || true')" ''

	ssh-add -qD
	run -128 agenttop run --rm -- git commit --allow-empty -m x
	assert_output_has 'add the key on the host with ssh-add'

	git config gpg.format openpgp
	inside 'git commit -q --allow-empty -m x'
	assert_contains "$(left_out)" 'commit.gpgsign: OpenPGP'
}

@test "LFS that is set up only in the user's file stores a pointer, and works in a read-only project" {
	git lfs install --skip-repo
	git lfs track '*.bin'
	echo content >a.bin
	inside 'git add -A; git commit -qm large'
	assert_contains "$(git cat-file blob HEAD:a.bin)" 'oid sha256:'
	touch -d tomorrow a.bin
	assert_equal "$(inside 'git status --short; echo done' --project-ro)" 'done'
}

@test "ssh has the host, port and user of an alias, and its key's public half" {
	start_agent
	put ~/.ssh/config <<-'END'
		Include conf.d/*
		Host work # the company
		  HostName=git.example
		  Port 2222
		  IdentityFile ~/.ssh/id_work
		  IdentitiesOnly yes
		  SetEnv TOKEN=hunter2
		  ProxyCommand tunnel %h
		Match exec false
		  User nobody
		Match host git.example
		  User git
	END
	printf 'Host other\r\n  HostName other.example\r\n' | put ~/.ssh/conf.d/other
	git remote add origin work:team/app
	sed "s|conf.d|$HOME/.ssh/&|" ~/.ssh/config >"$TEST_DIR/ssh"
	for name in work other; do
		assert_equal "$(inside "ssh -G $name | grep -E '^(hostname|port|user|identitiesonly) '")" \
			"$(ssh -F "$TEST_DIR/ssh" -G $name | grep -E '^(hostname|port|user|identitiesonly) ')"
	done
	assert_contains "$(<~/.ssh/id_work.pub)" "$(inside 'cat "$(ssh -G work | sed -n "s/^identityfile //p")"')"
	assert_equal "$(inside 'grep -rs hunter2 ~ /.agenttop /etc/ssh || true')" ''
	assert_contains "$(left_out)" "ssh's ProxyCommand for work"

	git config core.sshCommand 'ssh -i ~/.ssh/id_work -o IdentitiesOnly=yes'
	assert_contains "$(inside 'set -- $(git config core.sshCommand); cat "$3"')" ssh-ed25519

	echo 'Port 2200' >~/.ssh/second
	export GIT_SSH_COMMAND='ssh -F ~/.ssh/second'
	run -0 inside '$(git config core.sshCommand) -G work'
	assert_output_has 'port 2200'
	assert_output_has /.agenttop/known_hosts
}

@test "a key or an ssh-agent that a remote needs and the session lacks is reported" {
	put ~/.ssh/id_ed25519 </dev/null
	assert_equal "$(left_out)" ''
	git remote add origin git@git.example:app
	assert_contains "$(left_out)" "ssh's key for git.example: a session uses keys only through an ssh-agent"
	start_agent
	echo "IdentityAgent $SSH_AUTH_SOCK" >~/.ssh/config
	assert_equal "$(left_out)" ''
	echo 'IdentityAgent ~/.1password/agent.sock' >~/.ssh/config
	assert_contains "$(left_out)" "ssh's IdentityAgent for git.example"
}

@test "a hidden file stays as it is in a commit and a stash" {
	mkdir keys
	echo old | tee .env 'keys/a b' run.sh >file
	chmod +x run.sh
	git add -A
	git commit -qm files
	echo untracked >.env.local
	hide=(--hide '.env*' --hide keys --hide run.sh)
	run -0 inside 'git status --short; echo new >file; git stash -q; git stash pop -q; git add -A; git commit -qam edit' "${hide[@]}"
	assert_output ''
	assert_equal "$(git show --format= --name-only)" file
	assert_equal "$(git ls-files -t | cut -c1 | sort -u)" H

	inside 'echo newer >file; /usr/bin/git commit -qam direct' --hide .env
	assert_equal "$(git show --format= --name-only)" file

	inside 'unset GIT_CONFIG_PARAMETERS; /usr/bin/git commit -qam unguarded' --hide .env
	assert_equal "$(git show --format= --name-only)" .env
}

@test "a commit does not revert a merge's change to a read-only file, and takes the user's edit" {
	echo one | tee .envrc >file
	git add -A
	git commit -qm one
	git switch -qc topic
	echo second >.envrc
	git commit -qam two
	git switch -q main
	inside 'git reset -q topic; echo new >file; git commit -qam edit'
	assert_equal "$(git show HEAD:.envrc)" second

	echo mine >.envrc
	inside 'git commit -qam mine'
	assert_equal "$(git show HEAD:.envrc)" mine
}

@test "a work tree that a session adds beside the project survives a prune on the host" {
	git worktree add -q ../gone
	rm -r ../gone
	inside 'git worktree add -q ../feature; echo work >../feature/file; git -C ../feature add file'
	git worktree prune
	refute test -e .git/worktrees/gone
	assert_equal "$(inside 'git -C ../feature status --short')" 'A  file'
}

@test "a work tree that cannot survive is refused with a hint, or reported" {
	run -0 agenttop run --rm -- git worktree add -q ../kept
	refute_output_has temporary
	run -0 agenttop run --rm --no-home -- git worktree add -q ../lost
	assert_output_has "among the session's temporary files"

	git clone -q . "$TEST_DIR/elsewhere"
	cd "$TEST_DIR/elsewhere"
	run -128 agenttop run --rm -- git worktree add -q ../refused
	assert_output_has 'put the work tree under ~'
}

@test "the host's work trees survive a prune inside, also those that it adds later" {
	add() { git worktree add -q "../$1" && echo staged >"../$1/s" && git -C "../$1" add s; }
	files() { find .git/worktrees -type f | sort; }

	agenttop run -d -n s -- sleep 1000
	for name in first second; do
		add $name
		wait_until agenttop exec s -- test ! -w .git/worktrees/$name
	done
	before=$(files)
	agenttop exec s -- git worktree prune
	inside 'git worktree prune; git gc -q'
	assert_equal "$(files)" "$before"
	assert_equal "$(git -C ../second status --short)" 'A  s'

	git worktree remove --force ../first
	agenttop exec s -- sh -ec 'git worktree add -q ../first; git -C ../first commit -q --allow-empty -m x
		git worktree add -q nested; git worktree remove nested'
	inside 'git -C ../second commit -qm staged' --volume ~/second:"$HOME/second:rw"
	(cd ../second && inside 'git commit -q --allow-empty -m own' --project-at /src)

	agenttop exec s -- sh -ec 'git worktree add -q gone; rm -r gone; git worktree prune'
	refute test -e .git/worktrees/gone
}

@test "a new work tree raises attention only when its files are not what git writes" {
	attention() { session_field s '[.attention[].text] | sort | join("; ")'; }

	git init -q ../other
	agenttop run -d -n s -- sleep 1000
	git worktree add -q ../host
	agenttop exec s -- sh -ec 'for name in ../a ../b ../c nested; do git worktree add -q $name; done; touch .envrc'
	wait_until prints '.envrc appeared' attention
	assert_equal "$(attention)" '.envrc appeared'

	agenttop exec s -- sh -c 'echo ../../../planted >.git/worktrees/a/commondir'
	wait_until prints '.git/worktrees/a/commondir appeared' attention
	agenttop exec s -- sh -ec 'cd .git/worktrees; echo ~/other/.git >b/gitdir; touch b/config.worktree
		rm c/commondir; touch c/config; mkdir d; echo "../.. " >d/commondir
		mkdir -p ../modules/worktrees/e; cd ../modules/worktrees/e; touch HEAD; echo ../.. >commondir'
	for name in b/gitdir b/config.worktree c/config d/commondir e/commondir; do
		wait_until prints "worktrees/$name appeared" attention
	done
}

@test "the marks that a killed git leaves on hidden files are named, with a command that clears them" {
	echo old | tee secret.cfg >file
	git add -A
	git commit -qm files
	start() {
		agenttop run -d -n "$1" --hide secret.cfg -- sh -c 'echo 1 >>file; GIT_EDITOR="touch editing; sleep 500 #" git commit -a'
		wait_until rm editing
	}
	clear_marks() {
		assert_output_has 'left secret.cfg marked skip-worktree'
		rm -f .git/index.lock
		assert_equal "$(git ls-files -t secret.cfg)" 'S secret.cfg'
		bash -c "$(sed -n 's/.* run: //p' <<<"$output")"
		assert_equal "$(git ls-files -t secret.cfg)" 'H secret.cfg'
	}

	start lost
	run -0 agenttop run --rm -- true
	assert_output ''
	kill -9 "$(session_field lost .keeper_pid)"
	wait_until flock -xn .git true
	run agenttop wait lost
	assert_output_has skip-worktree
	run -0 agenttop rm lost
	clear_marks

	start killed
	run -0 agenttop stop --force killed
	clear_marks
	run -0 agenttop rm killed
	refute_output_has skip-worktree
}

@test "a remote that is a folder outside the project is reported, with a --volume that lets a push work" {
	git init -q --bare ~/'my remotes/app.git'
	git remote add origin unset
	for url in ~/'my remotes/app.git' "file://$HOME/my remotes/app.git" '../my remotes/app' \~/'my remotes/app.git'; do
		git remote set-url origin "$url"
		git commit -q --allow-empty -m next
		assert_contains "$(left_out)" "the repository of git's remote.origin.url"
		run -128 agenttop run --rm -- git push origin main
		[[ $output =~ hint:.*--volume\ \'([^\']+)\' ]]
		volume=${BASH_REMATCH[1]}
		inside 'git push -q origin main' --volume "$volume"
		assert_equal "$(git -C ~/'my remotes/app.git' rev-parse main)" "$(git rev-parse main)"
		assert_equal "$(left_out --volume "$volume")" ''
	done

	mkdir ~/plain
	git init -q ~/.ssh
	for url in ~/plain ~/.ssh ~/missing; do
		git remote set-url origin "$url"
		run -128 agenttop run --rm -- git push origin main
		refute_output_has --volume
	done
}

@test "the repository's own credentials stay out of a session, and stay in the host's file" {
	git config credential.helper store
	git config http.sslKey client.key
	git remote add origin https://git.example/app
	run -0 agenttop run --rm -- true
	assert_output ''

	git remote set-url origin https://ada:hunter2@git.example/app
	git config url.https://ada:hunter2@other.example/.insteadOf work:
	agenttop run -d -n s -- sleep 1000
	git config http.extraHeader 'Authorization: hunter2'
	git config a.b later
	wait_until prints later agenttop exec s -- git config a.b
	secrets=$(git config -l | grep hunter2)
	for key in remote.origin.url url.https://other.example/.insteadof http.extraheader; do
		assert_contains "$(left_out)" "the credential in git's $key"
	done
	assert_equal "$(inside 'git remote get-url origin; git config credential.helper')" $'https://git.example/app\nstore'
	assert_equal "$(inside 'grep -Rs -D skip "hunter[2]" .git /.agenttop || true')" ''

	agenttop exec s -- sh -c 'git config branch.main.remote origin; git config pull.rebase true'
	wait_until prints origin git config branch.main.remote
	refute grep -rs hunter2 "$AGENTTOP_HOME"
	agenttop stop s
	agenttop accept s
	assert_equal "$(git config pull.rebase)" true
	assert_equal "$(git config -l | grep hunter2)" "$secrets"

	agenttop run -n changed -- git remote set-url origin https://git.example/new
	run -1 agenttop accept changed
	assert_output_has remote.origin.url
	assert_equal "$(git config -l | grep hunter2)" "$secrets"
}

@test "a start warns of a credential in the repository's configuration that it can read" {
	readable() {
		run -0 agenttop run --rm "${@:2}" -- sh -c 'git config -l | grep -q "hunter[2]"'
		assert_output_has "can read the credential in this repository's $1;"
		refute_output_has hunter2
	}

	git config http.extraHeader 'Authorization: hunter2'
	readable http.extraheader --project-ro
	readable http.extraheader --protect .git/config
	git config --unset http.extraHeader
	git config --file .git/more github.token hunter2
	git config include.path more
	readable github.token
	git config --unset include.path
	git config crypt.password hunter2
	readable crypt.password
	for flag in --clone --hide=.git/config; do
		run -1 agenttop run --rm $flag -- grep -q 'hunter[2]' .git/config
		refute_output_has 'can read'
	done
}
