$(call objects,sessions/eval/stage.c): $(wildcard sessions/eval/runner/*.py)
