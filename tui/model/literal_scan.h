/* literal_scan.h - search and count in the raw bytes of a log, sixteen at a time. */
#pragma once

#include "core/base/memory.h"

#define LITERAL_LEN_MAX 32
#define LITERALS_MAX 12

/* Text with its case folded: a byte matches if `byte | folds[i]` is `bytes[i]`. */
struct literal {
	unsigned char bytes[LITERAL_LEN_MAX], folds[LITERAL_LEN_MAX];
	size_t len;
};

struct literals {
	struct literal items[LITERALS_MAX];
	size_t count;
};

/*
 * The first or last place at which a line may have one of `literals` once it has passed through
 * log_filter.h, or NULL. It never misses a line, but may name one that has none.
 */
const char *literal_scan_find(const struct literals *literals, const char *bytes, size_t len,
			      bool forwards);
size_t literal_scan_count(char byte, const char *bytes, size_t len);
