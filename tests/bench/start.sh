#!/usr/bin/env bash
# start.sh - time `true` in a new sandbox, and in a running one.
source tests/bench/helpers.bash

compare 'run --rm -- true' ms 'time_ms agenttop run --rm -- true' \
	bwrap 'time_ms "${BWRAP[@]}" true' '<=1.0'

# agenttop's own source, and Node, Rust and Go where their installers put them.
(
	export HOME=/home/developer AGENTTOP_HOME=/home/developer/storage
	node=~/.nvm/versions/node/v22.0.0 rust=~/.rustup/toolchains/stable go=~/sdk/go
	mkdir -p ~/project "$node"/{include,lib,share} "$rust"/{bin,lib} "$go"/{pkg/tool,src}
	for program in "$node"/bin/{node,npm,npx} ~/.cargo/bin/{cargo,rustc,rustup} "$go"/bin/{go,gofmt}; do
		install -D /bin/true "$program"
	done
	PATH=$node/bin:~/.cargo/bin:$go/bin:$PATH
	cd ~/project
	cp -r "$SOURCE_DIR"/{core,docs,sessions,tui,Makefile,README.md} .
	git config --global user.name Bench
	git config --global user.email bench@example.org
	git init -q
	git remote add origin https://example.org/project.git
	git add -A
	git commit -q -m 'Add the source'
	compare 'the same, in a project with 3 tools' ms 'time_ms agenttop run --rm -- true' \
		bwrap 'time_ms "${BWRAP[@]}" true' '<=1.15'
)

agenttop run -d -n box -- sleep infinity >/dev/null
compare 'exec -- true' ms 'time_ms agenttop exec box -- true' \
	nsenter "time_ms nsenter --target $(pgrep -x sleep) -U -m -p -n -i -u -C --preserve-credentials true" '<=1.2'
agenttop rm -f box >/dev/null 2>&1

seq 5000 | xargs -P "$(nproc)" -I{} agenttop run -n ended-{} -- true
[[ $(agenttop list -a -f plain | wc -l) == 5000 ]]
sync -f .
compare 'the same run, with 5,000 ended' ms 'time_ms agenttop run --rm -- true' \
	bwrap 'time_ms "${BWRAP[@]}" true' '<=1.0'
