/* reference.h - the parts of agenttop(1) that come from the command table. */
#pragma once

#include "core/base/buffer.h"

void reference_global_flags(struct buffer *out);
void reference_commands(struct buffer *out);
/* Each group of flags that some command has, once. */
void reference_flag_groups(struct buffer *out);
