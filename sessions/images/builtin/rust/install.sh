#!/bin/sh
set -eu

# rustc links with cc, which the root may lack.
exec "$MICROMAMBA" create --yes --no-rc --always-copy --prefix "$PREFIX" \
	--override-channels --channel "$CONDA_FORGE" rust gcc
