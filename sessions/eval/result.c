/* result.c - judge an eval. How it ended is the keeper's word; the runner only adds detail. */
#include "sessions/eval/result.h"

#include <string.h>

#include "core/base/text.h"
#include "sessions/eval/outputs.h"

#define BLANK                                                                                      \
	"{\"status\":\"success\",\"stdout\":\"\",\"stderr\":\"\",\"truncated\":false,"             \
	"\"return_value\":null,\"output_files\":[],\"exit_code\":null,\"error\":null,"             \
	"\"traceback\":null,\"tool_calls_made\":0,\"execution_time_seconds\":0,"                   \
	"\"validation\":{\"is_valid\":true,\"errors\":[],\"warnings\":[]},"                        \
	"\"warnings\":[],\"session\":null,\"interpreter\":null}"

printf_like(3, 4) static void judge(cJSON *result, const char *status, const char *fmt, ...)
{
	va_list ap;

	va_start(ap, fmt);
	auto_free char *error = xvasprintf(fmt, ap);
	va_end(ap);
	json_put_text(result, "status", status);
	json_put_text(result, "error", error);
}

static void put_validation(cJSON *result, const struct strlist *errors,
			   const struct strlist *warnings)
{
	cJSON *validation = json_get(result, "validation");

	json_put_bool(validation, "is_valid", !errors->count);
	json_put_strings(validation, "errors", errors);
	json_put_strings(validation, "warnings", warnings);
	if (errors->count)
		judge(result, "validation_failed", "%s", errors->items[0]);
}

static char *find_fault(const struct buffer *code)
{
	const char *text = buffer_text(code);
	size_t characters = 0;
	uint32_t c;

	for (size_t at = 0; at < code->len; characters++)
		at += text_decode(text + at, code->len - at, &c);
	if (characters > EVAL_CODE_CHARACTERS_MAX)
		return xasprintf("the code is longer than %d characters", EVAL_CODE_CHARACTERS_MAX);
	if (strlen(text) < code->len)
		return xstrdup("the code holds a NUL byte");
	return text[strspn(text, " \t\r\n\f\v")] ? NULL : xstrdup("the code is empty");
}

cJSON *result_of_refusal(const struct buffer *code)
{
	auto_strlist struct strlist errors = { 0 };
	char *fault = find_fault(code);

	if (!fault)
		return NULL;

	cJSON *result = cJSON_Parse(BLANK);

	strlist_adopt(&errors, fault);
	put_validation(result, &errors, &(struct strlist){ 0 });
	return result;
}

static void put_ending(cJSON *result, const struct result_facts *facts)
{
	const struct record *record = &facts->launch->session.record;
	const struct dialogue *dialogue = facts->dialogue;
	const char *raised = json_text(dialogue->failure, "error");
	auto_free char *outcome = record_outcome(record);

	if (record->signal || record->exit_code >= 0)
		json_put_int(result, "exit_code",
			     record->signal ? 128 + record->signal : record->exit_code);
	json_put_text(result, "traceback", json_text(dialogue->failure, "traceback"));
	if (text_equal(record->reason, "timeout"))
		judge(result, "timeout", "timed out after %g s",
		      (double)facts->launch->request.timeout_ms / 1000);
	else if (facts->interrupted || text_equal(record->reason, "stopped"))
		judge(result, "interrupted", "interrupted");
	else if (record->status != STATUS_EXITED || record->reason)
		judge(result, "error", "the interpreter did not finish: %s", outcome);
	else if (raised || dialogue->fault)
		judge(result, "error", "%s", raised ?: dialogue->fault);
	else if (record->exit_code)
		judge(result, "error", "the code exited with status %d", record->exit_code);
}

static void put_outputs(cJSON *result, const struct result_facts *facts)
{
	auto_strlist struct strlist kept = { 0 };
	auto_strlist struct strlist warnings = { 0 };

	strlist_extend(&warnings, facts->warnings);
	outputs_list(&facts->launch->session, &kept, &warnings);
	json_put_strings(result, "output_files", &kept);
	json_put_strings(result, "warnings", &warnings);
}

cJSON *result_of_session(const struct result_facts *facts)
{
	const struct dialogue *dialogue = facts->dialogue;
	auto_strlist struct strlist errors = { 0 };
	auto_strlist struct strlist warnings = { 0 };
	cJSON *result = cJSON_Parse(BLANK);

	put_ending(result, facts);
	excerpt_put_streams(result, facts->streams);
	put_outputs(result, facts);
	if (dialogue->value)
		json_put(result, "return_value", cJSON_CreateRaw(dialogue->value));
	json_put_int(result, "tool_calls_made", dialogue->calls);
	json_put(result, "execution_time_seconds",
		 cJSON_CreateNumber((double)facts->elapsed_ms / 1000));
	json_put_text(result, "session", facts->launch->session.record.name);
	json_put_text(result, "interpreter", facts->launch->policy.command.items[0]);
	json_strings(dialogue->validation, "errors", &errors);
	json_strings(dialogue->validation, "warnings", &warnings);
	put_validation(result, &errors, &warnings);
	return result;
}
