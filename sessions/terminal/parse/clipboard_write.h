/* clipboard_write.h - judge what a program wants to put on the user's clipboard. */
#pragma once

#include <stdbool.h>

/* A pasted path that ends in one of these has its file copied into the session. */
#define PICTURE_EXTENSIONS ".png .jpg .jpeg .gif .webp .bmp .tif .tiff .heic .heif .avif .svg .pdf"

/* Whether it starts with "/", "~/" or "file:". */
bool clipboard_starts_as_path(const char *text);

/* For the text after "OSC 52;". False if pasting it could make a client copy a file or a picture.
 */
bool clipboard_write_is_safe(const char *arguments);
