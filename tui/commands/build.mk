$(call objects,tui/commands/status.c): tui/commands/status.sh
