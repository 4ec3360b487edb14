/* clone_forecast.h - the `clone` member of a session's JSON, and the file that it comes from. */
#pragma once

#include "core/registry/record.h"

/* Beside the record. Anyone may replace it, so a keeper has no part in a forecast. */
#define FORECAST_FILE "forecast.json"
#define FORECAST_VERSION 1

/* Adds the members `behind`, `conflicts`, `bytes` and `unapplied`. */
void clone_forecast_put(cJSON *json, const struct clone_forecast *forecast);
/* The `clone` member, which is null without a clone. */
cJSON *clone_forecast_json(const struct record *record);
/* From that member. */
void clone_forecast_unpack(const cJSON *json, struct record *record);
/* From FORECAST_FILE in the session's directory. */
void clone_forecast_load(int dir, struct record *record);
