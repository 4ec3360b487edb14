#!/bin/sh
set -eu

exec "$MICROMAMBA" create --yes --no-rc --always-copy --prefix "$PREFIX" \
	--override-channels --channel "$CONDA_FORGE" 'python=3.13' pip uv
