/* digest.h - SHA-256, for naming things by their content. */
#pragma once

#include <stddef.h>

#define DIGEST_HEX_SIZE 65

void digest_hex(const void *bytes, size_t len, char out[DIGEST_HEX_SIZE]);
