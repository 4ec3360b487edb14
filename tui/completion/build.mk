$(call objects,tui/completion/script.c): $(wildcard tui/completion/agenttop.*)
