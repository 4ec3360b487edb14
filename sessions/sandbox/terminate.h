/* terminate.h - ask every process of the sandbox to end. */
#pragma once

/* For init: SIGTERM to all, and a hang-up to the interactive shells, which ignore SIGTERM. */
void terminate_all(void);
