$(call objects,sessions/profiles/profile.c): $(wildcard sessions/profiles/builtin/*.json)
