/*
 * theme.c - load colour themes, and convert colours to the terminal's colour depth.
 *
 * A theme is {"base": BUILT-IN, "roles": {ROLE: "bold red on #202020"}}.
 */
#include "tui/dashboard/term/theme.h"

#include <stdio.h>
#include <string.h>

#include "core/base/embed.h"
#include "core/base/fd.h"
#include "core/base/json.h"
#include "core/base/text.h"
#include "core/registry/record.h"
#include "core/settings/jsonc.h"
#include "core/storage/storage.h"
#include "sessions/terminal/style.h"

#define THEME_VERSION 1
/* Where the colour cube and the grey ramp start in xterm's 256-colour palette. */
#define CUBE_FIRST 16
#define GREY_FIRST 232

EMBED(theme_default, "themes/default.json");
EMBED(theme_dark, "themes/dark.json");
EMBED(theme_light, "themes/light.json");
EMBED(theme_high_contrast, "themes/high-contrast.json");
EMBED(theme_mono, "themes/mono.json");

static const struct {
	const char *name, *text;
} builtins[] = {
	{ "default", theme_default }, { "dark", theme_dark },
	{ "light", theme_light },     { "high-contrast", theme_high_contrast },
	{ "mono", theme_mono },
};

static const char *const role_names[ROLES] = {
	[ROLE_TEXT] = "text",
	[ROLE_FAINT] = "faint",
	[ROLE_STRONG] = "strong",
	[ROLE_ACCENT] = "accent",
	[ROLE_BORDER] = "border",
	[ROLE_HEADING] = "heading",
	[ROLE_BAR] = "bar",
	[ROLE_BADGE] = "badge",
	[ROLE_KEY] = "key",
	[ROLE_SELECTED] = "selected",
	[ROLE_PROMPT] = "prompt",
	[ROLE_MATCH] = "match",
	[ROLE_WORKING] = "working",
	[ROLE_BLOCKED] = "blocked",
	[ROLE_IDLE] = "idle",
	[ROLE_DONE] = "done",
	[ROLE_ERROR] = "error",
	[ROLE_ADDED] = "added",
	[ROLE_REMOVED] = "removed",
	[ROLE_ADDED_WORD] = "added-word",
	[ROLE_REMOVED_WORD] = "removed-word",
};

static const char *const colour_names[] = { "black", "red",     "green", "yellow",
					    "blue",  "magenta", "cyan",  "white" };

static const struct {
	const char *name;
	uint64_t bit;
} attributes[] = {
	{ "bold", STYLE_BOLD },
	{ "dim", STYLE_DIM },
	{ "italic", STYLE_ITALIC },
	{ "reverse", STYLE_REVERSE },
	{ "underline", 1 << STYLE_UNDERLINE_SHIFT },
};

uint64_t theme_layer(uint64_t base, uint64_t top)
{
	uint64_t kept = STYLE_ATTRIBUTES | (top & STYLE_FG ? 0 : STYLE_FG) |
			(top & STYLE_BG ? 0 : STYLE_BG);

	return (base & kept) | top;
}

/* Returns 0 if `word` is not a colour. */
static uint64_t parse_colour(const char *word)
{
	const char *bright = skip_prefix(word, "bright-");
	size_t len = strlen(word);

	for (size_t i = 0; i < ARRAY_LEN(colour_names); i++)
		if (text_equal(bright ? bright : word, colour_names[i]))
			return COLOUR_BASIC | (i + (bright ? 8 : 0));
	if (word[0] == '#' && len == 7 && strspn(word + 1, "0123456789abcdefABCDEF") == 6)
		return COLOUR_RGB | strtoul(word + 1, NULL, 16);
	if (strspn(word, "0123456789") == len && strtoul(word, NULL, 10) < 256)
		return COLOUR_INDEXED | strtoul(word, NULL, 10);
	return 0;
}

static uint64_t parse_word(const char *word, bool background)
{
	for (size_t i = 0; !background && i < ARRAY_LEN(attributes); i++)
		if (text_equal(word, attributes[i].name))
			return attributes[i].bit;
	return parse_colour(word) << (background ? STYLE_BG_SHIFT : STYLE_FG_SHIFT);
}

static int parse_style(const char *text, uint64_t *style, struct error *err)
{
	auto_strlist struct strlist words = { 0 };

	strlist_split(&words, text, " ");
	*style = 0;
	for (size_t i = 0; i < words.count; i++) {
		bool background = text_equal(words.items[i], "on") && i + 1 < words.count;
		uint64_t part = parse_word(words.items[i += background], background);

		if (!part) {
			fail(err, 0, "'%s' is not a colour or attribute", words.items[i]);
			return fail_hint(err, "write a style as in \"bold red on #202020\"");
		}
		*style = theme_layer(*style, part);
	}
	return 0;
}

static int apply_roles(const cJSON *json, struct theme *theme, struct error *err)
{
	const cJSON *member;

	cJSON_ArrayForEach (member, json_get(json, "roles")) {
		struct suggest nearest = { .typed = member->string };
		int role = 0;

		if (!cJSON_IsString(member) || !member->string)
			return fail(err, 0, "\"roles\" must be an object of strings");
		while (role < ROLES && !text_equal(member->string, role_names[role]))
			suggest_add(&nearest, role_names[role++]);
		if (role == ROLES) {
			fail(err, 0, "there is no role '%s'", member->string);
			return nearest.best ? fail_hint(err, "did you mean '%s'?", nearest.best)
					    : -1;
		}
		if (parse_style(member->valuestring, &theme->styles[role], err) < 0)
			return -1;
	}
	return 0;
}

static const char *find_builtin(const char *name)
{
	for (size_t i = 0; i < ARRAY_LEN(builtins); i++)
		if (text_equal(name, builtins[i].name))
			return builtins[i].text;
	return NULL;
}

static int apply_builtin(const char *name, struct theme *theme, struct error *err)
{
	auto_json cJSON *json = cJSON_Parse(find_builtin(name));

	if (json)
		return apply_roles(json, theme, err);
	fail(err, 0, "no theme is named '%s'", name);
	return fail_hint(err, "default, dark, light, high-contrast and mono are built in");
}

static const cJSON *load_own(const char *path, struct jsonc *doc, struct error *err)
{
	if (jsonc_load(doc, path, err) < 0)
		return NULL;
	if (json_int(doc->root, "version", THEME_VERSION) <= THEME_VERSION)
		return doc->root;
	fail(err, 0, "read %s: written by a newer agenttop", path);
	fail_hint(err, "upgrade agenttop");
	return NULL;
}

int theme_load(const char *name, struct theme *theme, struct error *err)
{
	auto_free char *file = xasprintf("themes/%s.json", name);
	auto_free char *path = storage_path(STORAGE_CONFIG, file);
	auto_jsonc struct jsonc doc = { 0 };
	const cJSON *own = load_own(path, &doc, err);
	const char *base = json_text(own, "base") ?: !own || find_builtin(name) ? name : "default";
	struct theme fresh = { 0 };

	if ((!own && err->code != ENOENT && err->code != ENOTDIR) ||
	    apply_builtin(base, &fresh, err) < 0 || apply_roles(own, &fresh, err) < 0)
		return fail_while(err, "load theme %s", name);
	snprintf(fresh.name, sizeof(fresh.name), "%s", name);
	*theme = fresh;
	return 0;
}

void theme_names(struct strlist *names)
{
	auto_free char *path = storage_path(STORAGE_CONFIG, "themes");
	auto_dir DIR *list = opendir(path);
	auto_strlist struct strlist own = { 0 };

	for (struct dirent *file; list && (file = fd_next_entry(list));)
		if (text_ends_with(file->d_name, ".json"))
			strlist_adopt(&own, xstrndup(file->d_name,
						     strlen(file->d_name) - strlen(".json")));
	strlist_sort(&own);
	for (size_t i = 0; i < ARRAY_LEN(builtins); i++)
		strlist_add(names, builtins[i].name);
	strlist_each (name, &own)
		if (record_name_is_valid(name))
			strlist_add_once(names, name);
}

static const int cube_levels[] = { 0, 0x5f, 0x87, 0xaf, 0xd7, 0xff };

/* For an index of 8 or more. */
static int rgb_of_index(int index)
{
	static const int brights[] = { 0x7f7f7f, 0xff5f5f, 0x5fff5f, 0xffff5f,
				       0x5c5cff, 0xff5fff, 0x5fffff, 0xffffff };
	int cube = index - CUBE_FIRST;

	if (index < CUBE_FIRST)
		return brights[index - 8];
	if (index >= GREY_FIRST)
		return (8 + 10 * (index - GREY_FIRST)) * 0x010101;
	return cube_levels[cube / 36] << 16 | cube_levels[cube / 6 % 6] << 8 |
	       cube_levels[cube % 6];
}

static int distance(int a, int b)
{
	int sum = 0;

	for (int shift = 0; shift < 24; shift += 8) {
		int apart = (a >> shift & 0xff) - (b >> shift & 0xff);

		sum += apart * apart;
	}
	return sum;
}

static int nearest_level(int value)
{
	return value < 0x30 ? 0 : MAX(1, (value - 0x23) / 0x28);
}

static int nearest_of_256(int rgb)
{
	int red = rgb >> 16, green = rgb >> 8 & 0xff, blue = rgb & 0xff;
	int cube = CUBE_FIRST + 36 * nearest_level(red) + 6 * nearest_level(green) +
		   nearest_level(blue);
	int grey = GREY_FIRST + MIN(23, ((red + green + blue) / 3 - 3) / 10);

	return distance(rgb, rgb_of_index(grey)) < distance(rgb, rgb_of_index(cube)) ? grey : cube;
}

/* By hue: by distance, every pastel would become white. */
static int nearest_of_8(int rgb)
{
	int red = rgb >> 16, green = rgb >> 8 & 0xff, blue = rgb & 0xff;
	int high = MAX(red, MAX(green, blue)), low = MIN(red, MIN(green, blue));
	int middle = (high + low) / 2;

	if (high - low < 0x30)
		return middle < 0x80 ? 0 : 7;
	return (red >= middle) | (green >= middle) << 1 | (blue >= middle) << 2;
}

int palette_number(uint32_t colour, int colours)
{
	bool indexed = (colour & COLOUR_KIND) != COLOUR_RGB;
	int value = (int)(colour & COLOUR_VALUE);

	if (colour == COLOUR_DEFAULT || colours < 8)
		return -1;
	if (indexed && value < (colours >= PALETTE_DIRECT ? 8 : colours >= 256 ? 256 : 0))
		return value;
	if (indexed && value < 16 && colours < 256)
		return colours >= 16 ? value : value == 8 ? 7 : value % 8;

	int rgb = indexed ? rgb_of_index(value) : value;

	/* Direct-colour terminals treat small numbers as palette indices. */
	if (colours >= PALETTE_DIRECT)
		return rgb < 256 ? rgb | 0x100 : rgb;
	return colours >= 256 ? nearest_of_256(rgb) : nearest_of_8(rgb);
}
