/* char_width.h - the display width of a Unicode character, independent of the process's locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CHAR_JOINER 0x200d

/* 0, 1 or 2 columns, for a non-control character. */
int char_width(uint32_t character);

/* A skin tone, or one letter of a flag. */
bool char_is_emoji_modifier(uint32_t character);
/*
 * Whether `next` makes an emoji sequence, which is two columns wide, of a cluster that has `count`
 * characters from `first` to `last`.
 */
bool char_continues_emoji(uint32_t first, uint32_t last, int count, uint32_t next);

struct char_cluster {
	size_t len; /* in bytes */
	int width;  /* 1 for a control character */
	bool emoji; /* it is an emoji sequence */
};

/* The first character of non-empty text, with its combining marks or its whole emoji sequence. */
struct char_cluster char_cluster(const char *text, size_t len);
