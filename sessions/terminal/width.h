/* width.h - how many columns a character takes, whatever this process's locale is. */
#pragma once

#include <stdint.h>

/* 0, 1 or 2, for a character that is no control. */
int width_of(uint32_t character);
