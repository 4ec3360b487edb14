# github.bash - the suite's own GitHub, for pull requests. Load it after internet and landing.

github_start() {
	export SERVER_TOKEN=gho_madeUpToken GIT_PROJECT_ROOT=$BATS_FILE_TMPDIR/repositories
	export PULLS=$BATS_FILE_TMPDIR/pulls REMOTE=$GIT_PROJECT_ROOT/app.git
	internet_start
	internet_web 203.0.113.1 github.com
	internet_name api.github.com 203.0.113.2
	internet_serve 203.0.113.2 443 github-api "$PULLS" 203.0.113.2 "$(internet_certificate api.github.com)"
}

# A repository in the working directory, whose origin is there, and a login for gh.
github_project() {
	make_repository
	: >"$PULLS"
	rm -rf "$REMOTE"
	git clone -q --bare . "$REMOTE"
	git remote add origin https://github.com/git/app.git
	log_in "$SERVER_TOKEN"
}

log_in() {
	mkdir -p ~/.config/gh
	printf 'github.com:\n  user: octocat\n  oauth_token: %s\n' "$1" >~/.config/gh/hosts.yml
}

branches() { git -C "$REMOTE" for-each-ref --format='%(refname:short)' | xargs; }
