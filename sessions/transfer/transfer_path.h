/* transfer_path.h - open the source and the destination of a copy, as cp reads their paths. */
#pragma once

#include "sessions/transfer/transfer.h"

enum transfer_side {
	SIDE_SESSION, /* this process has the session's root and rights, so any symlink is safe */
	SIDE_HOST,    /* a symlink where a session can write is refused, as is a destination that is
			 one */
};

/* Opens a file or a folder for `transfer_send`. */
int transfer_open_source(enum transfer_side side, const char *path, struct error *err);

/* The name that a source has in an existing folder: "." if only its content goes there. */
char *transfer_source_name(const char *path);

/* An existing folder gets the copy as `name`. With `several`, it has to be one. */
int transfer_open_target(enum transfer_side side, const char *path, const char *name, bool several,
			 struct transfer_target *target, struct error *err);
