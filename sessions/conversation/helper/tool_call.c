/* tool_call.c - describe a call of a tool by its name and its most telling argument. */
#include "sessions/conversation/helper/tool_call.h"

#include <ctype.h>

#include "core/base/path.h"
#include "core/base/text.h"

#define SHELL_TOOLS "Bash bash exec_command run_shell_command shell shell_command"
#define MAIN_ARGUMENTS                                                                             \
	"command cmd question file_path filePath pattern path dir_path url query description "     \
	"task_name prompt"
/* Of an input that has none of those. */
#define INPUT_SHOWN_MAX 300

static char *words_of(const cJSON *input, const char *key)
{
	auto_strlist struct strlist words = { 0 };

	if (json_text(input, key))
		return xstrdup(json_text(input, key));
	json_strings(input, key, &words);
	return words.count ? text_quote_all(&words) : NULL;
}

static char *main_argument(const cJSON *input)
{
	const cJSON *questions = json_get(input, "questions");

	if (cJSON_IsArray(questions) && questions->child)
		input = questions->child;
	split_each (key, MAIN_ARGUMENTS, " ") {
		char *words = words_of(input, key);

		if (words)
			return words;
	}

	auto_free char *whole = input && input->child ? json_to_string(input) : NULL;

	return whole ? xstrndup(whole, text_whole_len(whole, strnlen(whole, INPUT_SHOWN_MAX)))
		     : NULL;
}

/* Codex calls its tools from JavaScript. This is the command, if `code` only runs one. */
static char *command_in_code(const char *code)
{
	const char *call = strstr(code, "tools.exec_command(");
	const char *key = call ? strstr(call, "cmd") : NULL;

	if (!key || strstr(code, "tools.") != call || strstr(call + 1, "tools."))
		return NULL;
	key += strlen("cmd");
	key += *key == '"';

	auto_json cJSON *value = *key == ':' ? cJSON_ParseWithOpts(key + 1, NULL, false) : NULL;

	return value && cJSON_IsString(value) ? xstrdup(value->valuestring) : NULL;
}

/* The files of a patch in Codex's format, which may be inside a string of code. */
static char *files_in_patch(const char *code)
{
	auto_buffer struct buffer files = { 0 };

	for (const char *at = strstr(code, "*** Begin Patch");
	     at && (at = strstr(at, " File: "));) {
		size_t len = strcspn(at += strlen(" File: "), "\n\\");

		buffer_printf(&files, "%s%.*s", files.len ? ", " : "", (int)len, at);
		at += len;
	}
	return files.len ? buffer_take(&files) : NULL;
}

char *tool_call_describe(const char *name, const cJSON *input, const char *workdir)
{
	const char *code = cJSON_GetStringValue(input);
	auto_free char *argument = code ? command_in_code(code) : main_argument(input);

	if ((code && argument) || text_matches_any(name, SHELL_TOOLS, 0))
		name = "Run";
	else if (code && (argument = files_in_patch(code)))
		name = "Edit";

	const char *shown = argument ?: code ?: "";
	const char *inside = workdir && *shown == '/' ? path_within(shown, workdir) : NULL;

	if (inside && *inside && !text_equal(name, "Run"))
		shown = inside;
	if (!*name)
		name = "tool";
	return xasprintf("%c%s%s%s", toupper((unsigned char)*name), name + 1, *shown ? ": " : "",
			 shown);
}
