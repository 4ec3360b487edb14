/* state_rules_check.c - check the form of a profile's "state" member. */
#include "core/base/text.h"
#include "sessions/terminal/state_rules.h"

#define AFTER_MS_MAX 60000

/* Tables end with an empty row. */
struct member {
	const char *name;
	int (*check)(const cJSON *value, const cJSON **bad_item, struct error *err);
};

static int check_text(const cJSON *value, const cJSON **bad_item, struct error *err)
{
	return cJSON_IsString(value) ? 0 : fail(err, 0, "\"%s\" must be a string", value->string);
}

static int check_bool(const cJSON *value, const cJSON **bad_item, struct error *err)
{
	return cJSON_IsBool(value) ? 0
				   : fail(err, 0, "\"%s\" must be true or false", value->string);
}

static int check_delay(const cJSON *value, const cJSON **bad_item, struct error *err)
{
	if (cJSON_IsNumber(value) && value->valuedouble >= 0 && value->valuedouble <= AFTER_MS_MAX)
		return 0;
	return fail(err, 0, "\"%s\" must be from 0 to %d", value->string, AFTER_MS_MAX);
}

static int check_texts(const cJSON *list, const cJSON **bad_item, struct error *err)
{
	bool valid = cJSON_IsArray(list);

	for (const cJSON *item = list->child; item; item = item->next)
		valid &= cJSON_IsString(item);
	return valid ? 0 : fail(err, 0, "\"%s\" must be a list of strings", list->string);
}

/* null removes a built-in value. */
static int check_answer(const cJSON *list, const cJSON **bad_item, struct error *err)
{
	return cJSON_IsNull(list) ? 0 : check_texts(list, bad_item, err);
}

static int check_object(const char *what, const struct member *members, const cJSON *object,
			const cJSON **bad_item, struct error *err)
{
	*bad_item = object;
	if (!cJSON_IsObject(object))
		return fail(err, 0, "%s must be an object", what);
	for (const cJSON *item = object->child; item; item = item->next) {
		auto_strlist struct strlist names = { 0 };
		const struct member *member = members;

		*bad_item = item;
		for (; member->name && !text_equal(member->name, item->string); member++)
			strlist_add(&names, member->name);
		if (member->name) {
			if (member->check(item, bad_item, err) < 0)
				return -1;
			continue;
		}

		auto_free char *known = strlist_join(&names, ", ");

		fail(err, 0, "%s has no member \"%s\"", what, item->string);
		return fail_hint(err, "use %s", known);
	}
	return 0;
}

static int check_keys(const cJSON *keys, const cJSON **bad_item, struct error *err)
{
	static const struct member members[] = {
		{ "approve", check_answer },
		{ "always", check_answer },
		{ "deny", check_answer },
		{ "option", check_answer },
		{ "interrupt", check_answer },
		{ "clear", check_answer },
		{ 0 },
	};

	return cJSON_IsNull(keys) ? 0 : check_object("\"keys\"", members, keys, bad_item, err);
}

static int check_rules(const cJSON *rules, const cJSON **bad_item, struct error *err)
{
	static const struct member members[] = {
		{ "state", check_text },
		{ "title_starts", check_text },
		{ "title_has", check_text },
		{ "screen_has", check_text },
		{ "screen_ends", check_texts },
		{ "cursor_after", check_texts },
		{ "reported", check_text },
		{ "message_is", check_text },
		{ "says", check_text },
		{ "keys", check_keys },
		{ "input_has_focus", check_bool },
		{ "restarts", check_bool },
		{ "after_ms", check_delay },
		{ 0 },
	};

	if (!cJSON_IsArray(rules))
		return fail(err, 0, "\"rules\" must be a list");
	for (const cJSON *rule = rules->child; rule; rule = rule->next) {
		*bad_item = rule;
		if (state_named(json_text(rule, "state")) == STATE_NONE)
			return fail(
				err, 0,
				"a rule needs a \"state\": working, blocked, idle, done or error");
		if (check_object("a rule", members, rule, bad_item, err) < 0)
			return -1;
	}
	return 0;
}

int state_rules_check(const cJSON *member, const cJSON **bad_item, struct error *err)
{
	static const struct member members[] = {
		{ "commands", check_texts },    { "rules", check_rules },
		{ "keys", check_keys },         { "shows_ready", check_bool },
		{ "paste_marker", check_text }, { 0 },
	};

	return check_object("\"state\"", members, member, bad_item, err);
}
