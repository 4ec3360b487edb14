/*
 * userfiles.c - fuzz the loaders of profiles, themes, layers and prices.
 *
 * Input that validates is then used.
 */
#include <string.h>

#include "core/base/token_scan.h"
#include "core/settings/document.h"
#include "core/settings/settings.h"
#include "sessions/images/layer_spec.h"
#include "sessions/profiles/profile.h"
#include "sessions/terminal/state_rules.h"
#include "sessions/usage/prices.h"
#include "tests/support/fuzz.h"
#include "tests/support/fuzz_home.h"
#include "tests/support/model.h"
#include "tui/dashboard/term/theme.h"

#define CONFIG ".config/agenttop/"

static void use_profile(void)
{
	struct error err;
	auto_json cJSON *profile = profile_load("claude", &err);

	if (!profile)
		return;

	auto_model struct model model;

	model_init(&model, 20, 4, false);
	model_feed(&model, "\033]0;✳ title\aDo you want to proceed?");

	struct state_result verdict =
		state_rules_apply(model.term, json_get(profile, "state"), false);

	assert(verdict.state > STATE_NONE && verdict.state < STATES);
	state_result_done(&verdict);
	cJSON_Delete(profile_state_rules("another"));
}

static void use_layer(void)
{
	struct layer_spec layer = { 0 };
	struct settings settings = { 0 };
	struct error err;

	if (layer_spec_find(&layer, "own", &settings, "base", &err) == 0)
		assert(strncmp(json_text(layer.spec, "key"), "own-", 4) == 0);
	layer_spec_done(&layer);
}

static void use_prices(const uint8_t *data, size_t size)
{
	auto_free char *name = xstrndup((const char *)data, size);
	struct model_call call = { .model = name, .tokens = { 1, 1, 1, 1 }, .prompt_tokens = 3 };
	struct error err;
	struct prices *prices = NULL;

	prices_refresh(&prices, &err);
	assert(prices_of_call(prices, &call).cost_usd >= 0);
	prices_free(prices);
}

static void use_documents(const uint8_t *data, size_t size)
{
	struct error err;

	split_each (name, "a.toml a.json a.env", " ") {
		auto_json cJSON *root = document_parse(name, (const char *)data, size, &err);
		auto_free char *text = root ? document_format(name, root) : NULL;
		auto_json cJSON *again =
			text ? document_parse(name, text, strlen(text), &err) : NULL;

		assert(!root || again);
	}
}

static void use_token_scan(const uint8_t *data, size_t size)
{
	auto_free char *text = xstrndup((const char *)data, size);

	free(token_scan_remove(text, TOKEN_SCAN_TEXT));
	free(token_scan_remove(text, TOKEN_SCAN_SCRIPT));
	free(token_scan_remove(text, TOKEN_SCAN_SETTING));
	free(token_scan_strip_logins(text));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct theme theme = { .name = "before" };
	struct error err;

	fuzz_home_write(CONFIG "profiles/claude.json", data, size);
	fuzz_home_write(CONFIG "themes/own.json", data, size);
	fuzz_home_write(CONFIG "layers/own/layer.json", data, size);
	fuzz_home_write(CONFIG "layers/own/install.sh", ":", 1);
	fuzz_home_write(CONFIG "prices.json", data, size);
	use_profile();
	use_prices(data, size);
	use_layer();
	use_documents(data, size);
	use_token_scan(data, size);

	bool loaded = theme_load("own", &theme, &err) == 0;

	assert(strcmp(theme.name, loaded ? "own" : "before") == 0);
	return 0;
}
