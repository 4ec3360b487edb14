/* unapplied.h - whether a session's clone has work that its project lacks, by its record alone. */
#pragma once

#include "core/registry/record.h"

/* A member of a record's `extra`: what the last check of its clone found. Removal checks again. */
#define RECORD_UNAPPLIED "unapplied"

/* While it runs, as of its last turn; without checkpoints, that is false until it ends. */
bool unapplied_has_work(const struct record *record);
/* Stores whether all of the clone's work is applied now. A turn with changes makes that false. */
void unapplied_set_applied(struct record *record, bool applied);
/* A new `extra` with only the members that are read here; NULL without a clone. */
cJSON *unapplied_copy_marks(const struct record *record);
