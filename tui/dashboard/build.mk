$(call objects,tui/dashboard/theme.c): $(wildcard themes/*.json)
