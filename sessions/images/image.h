/* image.h - from a reference to an image in the store. */
#pragma once

#include "sessions/launch/request.h"

/*
 * Fills in the digest and environment of the request's image. Without `may_fetch` it stores
 * nothing, and leaves them empty for an image that is not on disk.
 */
int image_resolve(struct request *request, bool may_fetch, struct error *err);
