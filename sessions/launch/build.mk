$(call objects,sessions/launch/subfolder.c): sessions/launch/subfolder.sh
