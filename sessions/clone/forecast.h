/* forecast.h - find out how a clone stands against its project, when that may have changed. */
#pragma once

#include "core/registry/record.h"

/* For a session of this machine. It reads small files and their times, and waits for nothing. */
bool forecast_is_stale(const struct record *record);
/* If it is stale, runs git and replaces FORECAST_FILE. A failure is stored as unknown. */
void forecast_refresh(const struct record *wanted);
