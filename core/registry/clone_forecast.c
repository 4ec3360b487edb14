/* clone_forecast.c - convert a clone's forecast to and from JSON. */
#include "core/registry/clone_forecast.h"

#include "core/base/text.h"
#include "core/registry/unapplied.h"
#include "core/storage/storage.h"

static cJSON *number_or_null(int64_t value, bool known)
{
	return known ? cJSON_CreateNumber((double)value) : cJSON_CreateNull();
}

void clone_forecast_put(cJSON *json, const struct clone_forecast *forecast)
{
	json_put_bool(json, "unapplied", forecast->unapplied);
	json_put(json, "behind", number_or_null(forecast->behind, forecast->known));
	if (forecast->known)
		json_put_strings(json, "conflicts", &forecast->conflicts);
	else
		json_put(json, "conflicts", cJSON_CreateNull());
	json_put(json, "bytes", number_or_null(forecast->bytes, forecast->bytes));
}

cJSON *clone_forecast_json(const struct record *record)
{
	if (!json_bool(record->extra, CLONE_MARK))
		return cJSON_CreateNull();

	auto_free char *sub = xasprintf("sessions/%s/clone/tree", record->name);
	auto_free char *path = storage_path(STORAGE_STATE, sub);
	struct clone_forecast forecast = record->forecast;
	cJSON *json = cJSON_CreateObject();

	if (!forecast.known)
		forecast.unapplied = unapplied_has_work(record);
	json_put_text(json, "path", path);
	clone_forecast_put(json, &forecast);
	return json;
}

void clone_forecast_unpack(const cJSON *json, struct record *record)
{
	struct clone_forecast *forecast = &record->forecast;

	forecast->known = cJSON_IsNumber(json_get(json, "behind"));
	forecast->unapplied = json_bool(json, "unapplied");
	forecast->behind = json_int(json, "behind", 0);
	forecast->bytes = json_int(json, "bytes", 0);
	strlist_done(&forecast->conflicts);
	json_strings(json, "conflicts", &forecast->conflicts);
}

void clone_forecast_load(int dir, struct record *record)
{
	auto_json cJSON *json =
		json_bool(record->extra, CLONE_MARK)
			? json_load(dir, FORECAST_FILE, FORECAST_VERSION, &(struct error){ 0 })
			: NULL;

	clone_forecast_unpack(json, record);
}
