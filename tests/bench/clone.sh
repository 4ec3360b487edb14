#!/usr/bin/env bash
# clone.sh - time the start of a --clone session on 20,000 files, and with 30,000 of dependencies.
source tests/bench/helpers.bash

make_repository 20000

clone_ms() {
	once_ms agenttop run -d --clone -n bench -- sleep infinity
	agenttop rm --force bench >/dev/null
}

worktree_ms() {
	once_ms git worktree add --detach ../worktree
	git worktree remove --force ../worktree
}

compare '--clone of 20,000 files' ms clone_ms 'git worktree add' worktree_ms '<=1.0'

# 1,000 packages, each with 30 files of 0.3 to 8 KiB in three folders.
echo node_modules >.git/info/exclude
mkdir -p node_modules/package{0..999}/{lib,types}
awk 'BEGIN {
	split("/ /lib/ /types/", folders, " ")
	for (file = 0; file < 30000; file++) {
		path = "node_modules/package" int(file / 30) folders[file % 3 + 1] "file" file ".js"
		for (line = 0; line < 10 + file % 30 * 8; line++)
			printf "exports.value_%d_%d = %d;\n", file, line, file * line >path
		close(path)
	}
}'

warm_worktree_ms() {
	once_ms sh -c 'git worktree add --detach ../worktree && cp -a node_modules ../worktree'
	git worktree remove --force ../worktree
}

compare 'and 30,000 dependency files' ms clone_ms 'that and cp -a' warm_worktree_ms '<=1.0'
