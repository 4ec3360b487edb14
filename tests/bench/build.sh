#!/usr/bin/env bash
# A parallel build of some of our own C, inside a new session and outside.
source tests/bench/helpers.bash

cp -r "$SOURCE_DIR/core" .
cat >Makefile <<'MAKE'
CFLAGS = -O2 -I. -D_GNU_SOURCE
base.so: $(patsubst %.c,%.o,$(wildcard core/base/*.c))
	$(CC) -shared -o $@ $^
%.o: %.c
	$(CC) $(CFLAGS) -fPIC -c -o $@ $<
MAKE

build_ms() { WARMUP=0 RUNS=1 time_ms "$@" make --silent --always-make --jobs "$(nproc)"; }

build_ms >/dev/null
compare 'a C build' ms 'build_ms agenttop run --rm --' outside build_ms '<=1.03'
