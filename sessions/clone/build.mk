$(call objects,sessions/clone/script.c): $(wildcard sessions/clone/scripts/*.sh)
