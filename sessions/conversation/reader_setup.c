/* reader_setup.c - turn a profile's "conversation" into the guest paths that its reader follows. */
#include "sessions/conversation/reader_setup.h"

#include "core/base/text.h"
#include "sessions/profiles/login_volume.h"

static const cJSON *conversation_of(const struct policy *policy)
{
	return json_get(policy->profile, "conversation");
}

/* Of "files", only the first applies: the others are for a session without a home volume. */
static void put_places(cJSON *setup, const char *key, const struct policy *policy,
		       const char *folder)
{
	cJSON *places = json_put(setup, key, cJSON_CreateArray());
	auto_strlist struct strlist patterns = { 0 };

	json_strings(conversation_of(policy), key, &patterns);
	strlist_each (pattern, &patterns) {
		const char *own = skip_prefix(pattern, "{conversation}/");

		if (own && !folder)
			continue;

		cJSON *place = json_push_object(places);

		json_put_text(place, "dir", own ? folder : policy->home);
		json_put_text(place, "pattern", own ?: skip_prefix(pattern, "{home}/"));
		if (text_equal(key, "files"))
			break;
	}
}

cJSON *reader_setup_build(const struct policy *policy, const struct record *record)
{
	const struct agent_options *agent = &policy->request->agent;
	const char *format = json_text(conversation_of(policy), "format");

	if (!format)
		return NULL;

	cJSON *setup = cJSON_CreateObject();
	auto_free char *folder = login_conversation_folder(policy);
	bool shared =
		folder && !agent->conversation && !json_get(conversation_of(policy), "id_files");

	json_put_text(setup, "format", format);
	json_put_text(setup, "workdir", policy->workdir);
	split_each (key, "files subagent_files id_files", " ")
		put_places(setup, key, policy, folder);
	json_put_text(setup, "id", agent->conversation);
	json_put_text(setup, "shared_dir", shared ? folder : NULL);
	json_put_int(setup, "since_ms", shared ? record->started_ms : record->created_ms);
	json_put_int(setup, "started_ms", record->started_ms);
	return setup;
}

bool reader_setup_is_full_screen(const struct policy *policy)
{
	return json_bool(conversation_of(policy), "full_screen");
}
