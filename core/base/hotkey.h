/* hotkey.h - the control keys that a person can name in a setting. */
#pragma once

#include "core/base/error.h"

/* The byte that Ctrl makes of a character, or -1. */
int hotkey_control(int character);
/* The byte of a key named as "ctrl-x", "ctrl+x", "C-x" or "^X"; or -1. */
int hotkey_byte(const char *name);
/* Accepts "none", and a control key that is neither Esc nor Enter. Any other is bad usage. */
int hotkey_check(const char *name, struct error *err);
