#!/usr/bin/env bash
# From start to exit of code that does nothing. Each run leaves a session, so they are cleared.
source tests/bench/helpers.bash

compare 'eval --code pass' ms 'time_ms agenttop eval --code pass; agenttop rm --ended &>/dev/null' \
	python3 'time_ms /usr/bin/python3 -c pass' '<=1.5'
