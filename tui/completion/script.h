/* script.h - what each shell loads. It only passes the line to `offer_print`, and shows the answer.
 */
#pragma once

#include "core/base/strlist.h"

void script_shells(struct strlist *names);
/* NULL for an unknown shell. */
const char *script_text(const char *shell);
