#!/bin/sh
set -eu

"$MICROMAMBA" create --yes --no-rc --always-copy --prefix "$PREFIX" \
	--override-channels --channel "$CONDA_FORGE" 'nodejs=24' typescript

# The package's own wrappers work only in an activated environment.
for program in tsc tsserver; do
	ln -sf "../lib/node_modules/typescript/bin/$program" "$PREFIX/bin/$program"
done
