/* confinement.h - what the gateway gives up before it reads a session's bytes. */
#pragma once

#include "core/base/error.h"

/*
 * Afterwards the process can use IP sockets, start threads and read what resolving a name takes.
 * It cannot write a file, run a program, open a Unix socket or touch another process. Call it
 * while there is only one thread.
 */
int confinement_enter(struct error *err);
