/* keys.h - the settings table as a list in agenttop.json(5). */
#pragma once

#include "core/base/buffer.h"

void keys_write(struct buffer *out);
