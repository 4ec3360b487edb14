/* driver.c - what drivers share. */
#include "sessions/launch/driver.h"

#include "core/base/fd.h"

void driver_close_pipes(struct driver *driver)
{
	for (size_t i = 0; i < DRIVER_PIPES; i++)
		drop_fd(&driver->pipes[i]);
}

/* The stored form lacks the values of secret-named variables, so those lists go round it. */
void driver_copy_request(struct request *copy, const struct request *request)
{
	auto_json cJSON *json = request_to_json(request);
	struct error impossible;

	cJSON_DeleteItemFromObjectCaseSensitive(json, "env");
	cJSON_DeleteItemFromObjectCaseSensitive(json, "settings_env");
	request_init(copy);
	request_from_json(copy, json, &impossible);
	strlist_extend(&copy->env, &request->env);
	strlist_extend(&copy->settings_env, &request->settings_env);
}
