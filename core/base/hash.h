/* hash.h - a fast hash, for tables and to notice changes. It does not resist an attacker. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* `hash` is 0, or the result for the bytes before these. The length counts too. */
uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t len);
