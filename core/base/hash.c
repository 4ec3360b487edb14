/* hash.c - mix bytes into 64 bits, eight at a time. */
#include "core/base/hash.h"

#include <string.h>

/* 2^64 divided by the golden ratio. */
#define MULTIPLIER 0x9e3779b97f4a7c15U

static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * MULTIPLIER;
	hash = (hash ^ hash >> 32) * MULTIPLIER;
	return hash ^ hash >> 32;
}

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t len)
{
	const unsigned char *at = bytes;
	uint64_t word, rest = 0;

	hash = mix(hash, len + 1);
	for (; len >= sizeof(word); at += sizeof(word), len -= sizeof(word)) {
		memcpy(&word, at, sizeof(word));
		hash = mix(hash, word);
	}
	while (len)
		rest = rest << 8 | at[--len];
	return mix(hash, rest);
}
