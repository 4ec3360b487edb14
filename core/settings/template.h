/* template.h - the table, written out for people. */
#pragma once

#include "core/base/buffer.h"

/* A settings file that sets nothing, with every key that it may set as a comment. */
void template_write(struct buffer *out, bool for_project);
