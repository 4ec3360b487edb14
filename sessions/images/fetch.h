/* fetch.h - bring an image into the store. */
#pragma once

#include "sessions/images/reference.h"

/* Pulls it if need be, unpacks it, and gives the name that it is stored under. */
int fetch_image(const struct reference *reference, const struct request *request,
		char digest[DIGEST_HEX_SIZE], struct error *err);
