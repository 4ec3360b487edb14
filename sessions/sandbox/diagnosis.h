/* diagnosis.h - why this machine will not make a sandbox. */
#pragma once

#include "core/base/error.h"

/* Add the cause and the remedy, where they can be told, to a failure of... */
int diagnosis_of_clone(struct error *err); /* ...creating the namespaces */
int diagnosis_of_setup(struct error *err); /* ...a later stage */
