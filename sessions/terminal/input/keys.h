/* keys.h - encode named keys as terminal input, and tell typing from terminal reports. */
#pragma once

#include "core/base/strlist.h"
#include "sessions/terminal/csi.h"
#include "sessions/terminal/terminal.h"

#define KEYS_PASTE_START "\033[200~"
#define KEYS_PASTE_END "\033[201~"

/*
 * Appends the encoding of a key such as "Enter", "ctrl-c", "shift-tab" or "F5" under the modes of
 * `term`, which may be NULL. An unknown name is a usage error.
 */
int keys_encode(const struct terminal *term, const char *name, struct buffer *out,
		struct error *err);

/* The keys that have a name, without modifiers. */
void keys_names(struct strlist *names);

/* Whether input has anything but query replies, focus reports, mouse motion and key releases. */
bool keys_is_user_input(const char *bytes, size_t len);
/* Whether `csi` is a press of the key whose control byte is `key`, in kitty or modifyOtherKeys
 * form. */
bool keys_is_ctrl(const struct csi *csi, int key);
