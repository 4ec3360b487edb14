/* clipboard.h - read a picture from this machine's clipboard, with wl-paste or xclip. */
#pragma once

#include "core/base/buffer.h"

/* Whether the environment names a Wayland or X11 display. */
bool clipboard_exists(void);

/*
 * Blocks. Gives a picture and its `*extension`; or, with that NULL, the URLs of the files that a
 * file manager has copied; or nothing. More than `limit` bytes is an error.
 */
int clipboard_read(size_t limit, struct buffer *out, const char **extension, struct error *err);
