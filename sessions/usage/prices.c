/*
 * prices.c - read the price tables, find a model in them, and price a call.
 *
 * Prices are dollars for a million tokens. A model's name comes from the session.
 */
#include "sessions/usage/prices.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#include "core/base/embed.h"
#include "core/base/text.h"
#include "core/settings/jsonc.h"
#include "core/settings/settings.h"

EMBED(builtin_prices, "sessions/usage/prices.json");

#define USER_FILE "prices.json"
#define PRICE_MAX 1e6
#define TOKENS_MAX 1e12
#define YEAR "20[0-9][0-9]"
#define TWO_DIGITS "[0-9][0-9]"

enum rate {
	RATE_INPUT,
	RATE_OUTPUT,
	RATE_CACHE_READ,
	RATE_CACHE_WRITE,
	RATE_CACHE_WRITE_1H,
	RATES,
};

static const char *const rate_keys[RATES] = { "input", "output", "cache_read", "cache_write",
					      "cache_write_1h" };

/* The prices of a call whose prompt has more than `above` tokens. One not given is negative. */
struct tier {
	int64_t above;
	double rates[RATES];
};

struct model {
	char *name;
	int64_t context;
	struct tier *tiers; /* the first is for any size; none if it has no price */
	size_t tier_count;
};

struct prices {
	struct model *models;
	size_t count;
	int64_t changed_ns; /* of the user's file when it was read; 0 without one */
};

static int fold(char c)
{
	return c == '.' ? '-' : tolower((unsigned char)c);
}

/* Providers write both claude-opus-4.5 and claude-opus-4-5. */
static struct model *find_exact(const struct prices *prices, const char *name)
{
	for (size_t i = 0; i < prices->count; i++) {
		const char *a = prices->models[i].name, *b = name;

		for (; *a && fold(*a) == fold(*b); a++)
			b++;
		if (!*a && !*b)
			return &prices->models[i];
	}
	return NULL;
}

static bool cut_suffix(char *name, const char *pattern)
{
	for (char *at = name + strlen(name); at > name; at--) {
		if (fnmatch(pattern, at, 0) == 0) {
			*at = '\0';
			return true;
		}
	}
	return false;
}

/* Removes one decoration, such as "openrouter/", Bedrock's "us." or Vertex's "@20250929". */
static char *shorten(char *name)
{
	static const char *const suffixes[] = { "[@:]*", "-v[0-9]", "-" YEAR TWO_DIGITS TWO_DIGITS,
						"-" YEAR "-" TWO_DIGITS "-" TWO_DIGITS, "-latest" };
	size_t label = strspn(name, "abcdefghijklmnopqrstuvwxyz-");

	if (cut_suffix(name, "\\[*]"))
		return name;
	if (strchr(name, '/'))
		return strchr(name, '/') + 1;
	if (name[label] == '.')
		return name + label + 1;
	for (size_t i = 0; i < ARRAY_LEN(suffixes); i++)
		if (cut_suffix(name, suffixes[i]))
			return name;
	return NULL;
}

/* Takes the prices, and the window, each from the longest form of the name that has them. */
static struct model find_model(const struct prices *prices, const char *recorded)
{
	auto_free char *copy = xstrndup(recorded ?: "", MODEL_NAME_MAX);
	struct model found = { .context = text_ends_with(copy, "[1m]") ? 1000000 : 0 };

	for (char *name = copy; name; name = shorten(name)) {
		const struct model *model = find_exact(prices, name);

		if (model && !found.context)
			found.context = model->context;
		if (model && !found.tier_count) {
			found.tiers = model->tiers;
			found.tier_count = model->tier_count;
		}
	}
	return found;
}

static const struct tier *tier_for(const struct model *model, int64_t prompt_tokens)
{
	const struct tier *best = model->tiers;

	for (size_t i = 1; i < model->tier_count; i++)
		if (prompt_tokens > model->tiers[i].above && model->tiers[i].above >= best->above)
			best = &model->tiers[i];
	return best;
}

static struct tier highest_tier(const struct prices *prices, int64_t prompt_tokens)
{
	struct tier highest = { 0 };
	double *rates = highest.rates;

	for (size_t i = 0; i < prices->count; i++) {
		const struct tier *tier = tier_for(&prices->models[i], prompt_tokens);

		for (size_t rate = 0; tier && rate < RATES; rate++)
			rates[rate] = MAX(rates[rate], tier->rates[rate]);
	}
	rates[RATE_CACHE_WRITE_1H] = MAX(rates[RATE_CACHE_WRITE_1H], rates[RATE_CACHE_WRITE]);
	return highest;
}

static double rate_of(const struct tier *tier, enum rate rate)
{
	if (tier->rates[rate] >= 0)
		return tier->rates[rate];
	return tier->rates[RATE_INPUT] * (rate == RATE_CACHE_WRITE_1H ? 2 : 1);
}

struct call_price prices_of_call(const struct prices *prices, const struct model_call *call)
{
	const struct tokens *used = &call->tokens;
	int64_t long_write = MAX(MIN(call->long_cache_write, used->cache_write), 0);
	const int64_t counts[RATES] = { used->input, used->output, used->cache_read,
					used->cache_write - long_write, long_write };
	struct model model = find_model(prices, call->model);
	struct tier tier = model.tier_count ? *tier_for(&model, call->prompt_tokens)
					    : highest_tier(prices, call->prompt_tokens);
	struct call_price price = { 0, !model.tier_count, model.context };

	for (enum rate rate = 0; rate < RATES; rate++)
		price.cost_usd += (double)counts[rate] * rate_of(&tier, rate);
	price.cost_usd /= 1e6;
	return price;
}

static int check_number(const struct jsonc *doc, const cJSON *member, double max, struct error *err)
{
	if (cJSON_IsNumber(member) && member->valuedouble >= 0 && member->valuedouble <= max)
		return 0;
	fail(err, 0, "%s must be a number from 0 to %.0f", member->string, max);
	return jsonc_fail_at(doc, member, err);
}

/* `size_key` is the member that counts tokens: a model's "context", or a tier's "above". */
static int check_members(const struct jsonc *doc, const cJSON *object, const char *size_key,
			 struct error *err)
{
	bool is_model = text_equal(size_key, "context");
	const cJSON *member;

	cJSON_ArrayForEach (member, object) {
		double max = text_equal(member->string, size_key) ? TOKENS_MAX : 0;

		for (size_t rate = 0; rate < RATES; rate++)
			if (text_equal(member->string, rate_keys[rate]))
				max = PRICE_MAX;
		if (max > 0 && check_number(doc, member, max, err) < 0)
			return -1;
		if (max > 0 ||
		    (is_model && text_equal(member->string, "tiers") && cJSON_IsArray(member)))
			continue;
		fail(err, 0, "unexpected member '%s'", member->string);
		fail_hint(err, "use input, output, cache_read, cache_write, cache_write_1h, %s",
			  is_model ? "context and the array tiers" : "and above");
		return jsonc_fail_at(doc, member, err);
	}
	return 0;
}

static int add_tier(const struct jsonc *doc, const cJSON *object, struct model *model,
		    struct error *err)
{
	struct tier *tier = array_push(model->tiers, model->tier_count);

	tier->above = json_int(object, "above", 0);
	for (size_t rate = 0; rate < RATES; rate++) {
		const cJSON *given = json_get(object, rate_keys[rate]);

		tier->rates[rate] = given ? given->valuedouble : -1;
	}
	if (tier->rates[RATE_INPUT] < 0 || tier->rates[RATE_OUTPUT] < 0)
		fail(err, 0, "%s needs both input and output", model->name);
	else if (model->tier_count > 1 && !tier->above)
		fail(err, 0, "a tier of %s needs above, a number of tokens", model->name);
	else
		return 0;
	return jsonc_fail_at(doc, object, err);
}

/* An entry that has any price replaces all of that model's prices. */
static int add_model(struct prices *prices, const struct jsonc *doc, const cJSON *entry,
		     struct error *err)
{
	const cJSON *tier;

	if (!cJSON_IsObject(entry)) {
		fail(err, 0, "%s must be an object such as {\"input\": 3, \"output\": 15}",
		     entry->string);
		return jsonc_fail_at(doc, entry, err);
	}
	if (check_members(doc, entry, "context", err) < 0)
		return -1;

	struct model *model = find_exact(prices, entry->string);

	if (!model)
		model = array_push(prices->models, prices->count);
	string_set(&model->name, entry->string);
	model->context = json_int(entry, "context", model->context);
	if (json_get(entry, "context") && cJSON_GetArraySize(entry) == 1)
		return 0;
	free(take_ptr(&model->tiers));
	model->tier_count = 0;
	if (add_tier(doc, entry, model, err) < 0)
		return -1;
	cJSON_ArrayForEach (tier, json_get(entry, "tiers"))
		if ((cJSON_IsObject(tier) && check_members(doc, tier, "above", err) < 0) ||
		    add_tier(doc, tier, model, err) < 0)
			return -1;
	return 0;
}

static int add_models(struct prices *prices, const struct jsonc *doc, struct error *err)
{
	const cJSON *entry;

	cJSON_ArrayForEach (entry, doc->root)
		if (add_model(prices, doc, entry, err) < 0)
			return -1;
	return 0;
}

static int add_users_models(struct prices *prices, struct error *err)
{
	auto_free char *path = settings_user_dir(USER_FILE);
	auto_jsonc struct jsonc doc = { 0 };

	if (jsonc_load(&doc, path, err) < 0)
		return err->code == ENOENT || err->code == ENOTDIR ? 0 : -1;
	return add_models(prices, &doc, err);
}

static struct prices *load_builtin(void)
{
	struct prices *prices = xcalloc(1, sizeof(*prices));
	auto_jsonc struct jsonc doc = { 0 };
	struct error err;

	if (jsonc_parse(&doc, "prices", builtin_prices, strlen(builtin_prices), &err) < 0 ||
	    add_models(prices, &doc, &err) < 0)
		abort();
	return prices;
}

static int64_t users_change_ns(void)
{
	auto_free char *path = settings_user_dir(USER_FILE);
	struct stat st;

	return stat(path, &st) < 0 ? 0 : units_ns(st.st_ctim);
}

int prices_refresh(struct prices **prices, struct error *err)
{
	int64_t changed_ns = users_change_ns();

	if (*prices && (*prices)->changed_ns == changed_ns)
		return 0;

	struct prices *fresh = load_builtin();
	int result = add_users_models(fresh, err);

	if (result < 0) {
		prices_free(fresh);
		fresh = take_ptr(prices) ?: load_builtin();
	}
	prices_free(*prices);
	*prices = fresh;
	fresh->changed_ns = changed_ns;
	return result;
}

int prices_check(struct error *err)
{
	struct prices *prices = xcalloc(1, sizeof(*prices));
	int result = add_users_models(prices, err);

	prices_free(prices);
	return result;
}

void prices_free(struct prices *prices)
{
	for (size_t i = 0; prices && i < prices->count; i++) {
		free(prices->models[i].name);
		free(prices->models[i].tiers);
	}
	if (prices)
		free(prices->models);
	free(prices);
}
