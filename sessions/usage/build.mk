$(call objects,sessions/usage/prices.c): sessions/usage/prices.json
