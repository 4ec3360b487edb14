/*
 * arena.h - where JSON gets its memory.
 *
 * malloc keeps some freed nodes of a large tree for reuse, all over its pages, and then none of
 * those can go back to the kernel. A tree that is built between these two calls lies in one block
 * instead, which is quicker too.
 */
#pragma once

#include "core/base/memory.h"

void arena_open(void);
/* The block is freed once all that lies in it has been. */
void arena_close(void);

/* cJSON's allocator. Outside the arena, and past its end, these are `xmalloc` and `free`. */
void *arena_take(size_t size) never_null;
void arena_return(void *memory);
/* Takes a string from `arena_take`, and returns one for `free`. */
char *arena_export(char *text);
