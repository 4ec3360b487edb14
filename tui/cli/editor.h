/* editor.h - open a session's work tree in the user's editor, on this process's terminal. */
#pragma once

#include "core/registry/registry.h"

/* Waits for the editor, and returns its exit status. `force` is as for `operation_path`. */
int editor_open(struct record *record, bool force, struct error *err);
