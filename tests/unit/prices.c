/* prices.c - test finding a model's price, pricing a call, and the user's prices.json. */
#include <string.h>

#include "tests/support/scratch.h"
#include "tests/support/unit.h"

#include "sessions/usage/budget.h"
#include "sessions/usage/prices.h"

#define MILLION 1000000

static int enter(void **state)
{
	return scratch_enter(state) | setenv("AGENTTOP_CONFIG", "settings.json", 1);
}

static void write_prices(const char *text)
{
	scratch_write("prices.json", text);
}

static struct call_price price(struct model_call call)
{
	struct error err;
	struct prices *prices = NULL;
	bool failed = prices_refresh(&prices, &err) < 0;
	struct call_price found = prices_of_call(prices, &call);

	if (failed)
		fail_msg("%s", err.text);
	prices_free(prices);
	return found;
}

static struct call_price price_of_input(const char *model)
{
	return price((struct model_call){ .model = model, .tokens.input = MILLION });
}

#define assert_usd(actual, expected) assert_true(is_close(actual, expected))

static bool is_close(double actual, double expected)
{
	if (actual > expected - 1e-9 && actual < expected + 1e-9)
		return true;
	print_error("%.9f is not %.9f\n", actual, expected);
	return false;
}

static void each_spelling_finds_its_model(void **state)
{
	static const struct {
		const char *name;
		double input;
		int64_t window;
	} cases[] = {
		{ "claude-opus-4-5", 5, 200000 },
		{ "claude-opus-4-5-20251101", 5, 200000 },
		{ "claude-opus-4-5[1m]", 5, MILLION },
		{ "claude-opus-4-5@20251101", 5, 200000 },
		{ "anthropic/claude-opus-4.5", 5, 200000 },
		{ "openrouter/anthropic/claude-opus-4.5:thinking", 5, 200000 },
		{ "us.anthropic.claude-haiku-4-5-20251001-v1:0", 1, 200000 },
		{ "us-gov.anthropic.claude-opus-4-6-v1[1m]", 5, MILLION },
		{ "arn:aws:bedrock:us-east-1:1:inference-profile/eu.anthropic.claude-opus-4-6-v1",
		  5, MILLION },
		{ "gpt-4o-2024-08-06", 2.5, 128000 },
		{ "gpt-4o-mini", 0.15, 128000 },
		{ "openai.gpt-5.5", 5, 272000 },
		{ "models/gemini-2.5-flash", 0.3, 1048576 },
		{ "MiniMax-M2.7", 0.3, 204800 },
	};

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct call_price found = price_of_input(cases[i].name);

		if (found.estimated || !is_close(found.cost_usd, cases[i].input) ||
		    found.context_window != cases[i].window)
			fail_msg("%s", cases[i].name);
	}
}

static void an_unknown_model_counts_at_the_highest_price(void **state)
{
	static const char *const names[] = {
		NULL, "", "/", "[1m", "..", "gpt-5-nano-max", "claude-opus-4-5-9", "claude-opus"
	};
	double highest = price_of_input("gpt-5.5-pro").cost_usd;

	for (size_t i = 0; i < ARRAY_LEN(names); i++) {
		assert_true(price_of_input(names[i]).estimated);
		assert_usd(price_of_input(names[i]).cost_usd, highest);
		assert_int_equal(price_of_input(names[i]).context_window, 0);
	}
	write_prices("{\"dear\": {\"input\": 900, \"output\": 1}, \"new\": {\"context\": 5000}}");
	assert_usd(price_of_input("new").cost_usd, 900);
	assert_true(price_of_input("new").estimated);
	assert_int_equal(price_of_input("new").context_window, 5000);
}

static void each_kind_of_token_has_its_price_in_each_tier(void **state)
{
	struct model_call call = { .model = "own",
				   .tokens = { 1, 10, 100, 11000 },
				   .long_cache_write = 10000,
				   .prompt_tokens = 1000 };

	write_prices(
		"\xef\xbb\xbf// mine\r\n{\"own\": {\"input\": 1, \"output\": 2, \"cache_read\": 3,"
		"\"cache_write\": 4, \"cache_write_1h\": 5, \"tiers\": ["
		"{\"above\": 9000, \"input\": 0, \"output\": 9},"
		"{\"above\": 1000, \"input\": 2, \"output\": 7}]},}");
	assert_usd(price(call).cost_usd, 0.054321);
	call.prompt_tokens = 1001;
	assert_usd(price(call).cost_usd, 0.042272);
	call.prompt_tokens = 9001;
	assert_usd(price(call).cost_usd, 0.000090);
}

static void the_users_entry_replaces_prices_or_only_the_window(void **state)
{
	struct model_call long_call = { .model = "gpt-5.5",
					.tokens.input = MILLION,
					.prompt_tokens = MILLION };

	assert_usd(price(long_call).cost_usd, 10);
	write_prices("{\"gpt-5.5\": {\"input\": 7, \"output\": 1}, \"gpt-4o\": {\"context\": 9},"
		     "\"azure/gpt-5\": {\"input\": 4, \"output\": 1}}");
	assert_usd(price(long_call).cost_usd, 7);
	assert_int_equal(price(long_call).context_window, 272000);
	assert_usd(price_of_input("gpt-4o").cost_usd, 2.5);
	assert_int_equal(price_of_input("gpt-4o").context_window, 9);
	assert_usd(price_of_input("azure/gpt-5").cost_usd, 4);
	assert_int_equal(price_of_input("azure/gpt-5").context_window, 400000);
	assert_usd(price_of_input("gpt-5").cost_usd, 1.25);
}

static void a_bad_file_names_its_line_and_is_left_out_whole(void **state)
{
	static const char *const cases[][2] = {
		{ "3", "m must be an object" },
		{ "{}", "m needs both input and output" },
		{ "{\"input\": 1}", "m needs both input and output" },
		{ "{\"input\": -1, \"output\": 1}", "input must be a number" },
		{ "{\"input\": \"1\", \"output\": 1}", "input must be a number" },
		{ "{\"input\": 1, \"output\": 1, \"cacheRead\": 1}",
		  "unexpected member 'cacheRead'" },
		{ "{\"input\": 1, \"output\": 1, \"tiers\": [[1]]}", "needs both" },
		{ "{\"input\": 1, \"output\": 1, \"tiers\": [{\"input\": 1, \"output\": 1}]}",
		  "needs above" },
		{ "{", "" },
	};

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		auto_free char *text = xasprintf(
			"{\"gpt-5\": {\"input\": 0, \"output\": 0},\n\"m\": %s}", cases[i][0]);
		struct model_call call = { .model = "gpt-5", .tokens.input = MILLION };
		struct error err;
		struct prices *prices = NULL;

		write_prices(text);
		assert_int_equal(prices_check(&err), -1);
		if (!strstr(err.text, "prices.json:2: ") || !strstr(err.text, cases[i][1]))
			fail_msg("%s: %s", cases[i][0], err.text);
		assert_int_equal(prices_refresh(&prices, &err), -1);
		assert_usd(prices_of_call(prices, &call).cost_usd, 1.25);
		prices_free(prices);
	}
}

static void a_budget_is_dollars_or_none(void **state)
{
	struct error err;
	double usd;

	split_each (text, "0.5 .5 $0.50", " ") {
		assert_int_equal(budget_parse(text, &usd, &err), 0);
		assert_usd(usd, 0.5);
	}
	assert_int_equal(budget_parse("none", &usd, &err), 0);
	assert_usd(usd, 0);
	split_each (text, "0 -1 1e3 nan inf $ 1,50 5usd 1.2.3 99999999999", " ")
		assert_int_equal(budget_parse(text, &usd, &err), -1);
}

static void a_budget_is_low_at_80_percent_and_spent_at_its_amount(void **state)
{
	struct usage usage = { .budget_usd = 1 };

	for (int tenths = 0; tenths <= 11; tenths++) {
		assert_int_equal(budget_level(&usage), tenths < 8    ? BUDGET_AMPLE
						       : tenths < 10 ? BUDGET_LOW
								     : BUDGET_SPENT);
		usage.cost_usd += 0.1;
	}
	usage.budget_usd = 0;
	assert_int_equal(budget_level(&usage), BUDGET_AMPLE);
}

#define TEST(name) cmocka_unit_test_setup(name, enter)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(each_spelling_finds_its_model),
		TEST(an_unknown_model_counts_at_the_highest_price),
		TEST(each_kind_of_token_has_its_price_in_each_tier),
		TEST(the_users_entry_replaces_prices_or_only_the_window),
		TEST(a_bad_file_names_its_line_and_is_left_out_whole),
		TEST(a_budget_is_dollars_or_none),
		TEST(a_budget_is_low_at_80_percent_and_spent_at_its_amount),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
