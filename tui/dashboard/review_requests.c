/* review_requests.c - a queue of review operations, of which one for each session runs at a time.
 */
#include "tui/dashboard/review_requests.h"

#include "core/base/text.h"
#include "tui/dashboard/message.h"
#include "tui/dashboard/session_actions.h"

struct review_request {
	struct review_request *next;
	struct dashboard *dash;
	struct subprocess *process; /* NULL while it waits */
	char *target, *draft;
	cJSON *args;
	review_callback *on_review;
};

static struct review_request *first_for(const struct dashboard *dash, const char *target)
{
	struct review_request *request = dash->layout.reviews;

	while (request && !text_equal(request->target, target))
		request = request->next;
	return request;
}

static void drop(struct review_request *request)
{
	struct review_request **link = &request->dash->layout.reviews;

	while (*link != request)
		link = &(*link)->next;
	*link = request->next;
	subprocess_abandon(request->process);
	cJSON_Delete(request->args);
	free(request->target);
	free(request->draft);
	free(request);
}

static void start_next(struct dashboard *dash, const char *target);

static void keep_draft(const struct review_request *request, struct operation_result *result)
{
	struct dashboard *dash = request->dash;

	message_keep(dash, strchr(request->target, '=') + 1, request->draft);
	strlist_adopt(
		&result->notices,
		xasprintf("your text is kept: %s opens it",
			  keymap_label(&dash->keymap, SCOPE_BIT(SCOPE_SESSION), ACTION_MESSAGE)
				  .text));
}

static void on_done(void *owner, struct subprocess_result *child)
{
	struct review_request *request = owner;
	struct dashboard *dash = request->dash;
	review_callback *on_review = request->on_review;
	auto_free char *target = xstrdup(request->target);
	auto_operation_result struct operation_result result = { 0 };
	bool only_reads = text_equal(json_text(request->args, "choice"), "get");

	operation_take_result(child, &result);
	subprocess_free(take_ptr(&request->process));

	auto_json cJSON *review = result.status ? NULL : cJSON_Parse(buffer_text(&result.output));

	if (result.status && request->draft)
		keep_draft(request, &result);
	/* An older host has a diff but no review, which matters only to a key that changes it. */
	if (!only_reads)
		session_actions_show(dash, &result, result.summary ?: "");
	drop(request);
	if (first_for(dash, target))
		start_next(dash, target);
	else if (cJSON_IsObject(review) || only_reads)
		on_review(dash, target, review);
	else
		review_requests_add(dash, target, &(struct operation_args){ .choice = "get" }, NULL,
				    on_review);
}

static void start_next(struct dashboard *dash, const char *target)
{
	for (struct review_request *request;
	     (request = first_for(dash, target)) && !request->process;) {
		const struct session_row *row = session_actions_find(dash, target);
		struct action_call call = { 0 };

		operation_get_args(request->args, &call.args);
		call.args.operation = "review";
		if (row)
			request->process = session_actions_spawn(
				dash, row, &call,
				(struct subprocess_options){ .on_done = on_done,
							     .owner = request });
		operation_args_done(&call.args);
		if (!request->process)
			drop(request);
	}
}

void review_requests_add(struct dashboard *dash, const char *target,
			 const struct operation_args *args, const char *draft,
			 review_callback *on_review)
{
	struct review_request **link = &dash->layout.reviews;

	while (*link)
		link = &(*link)->next;
	*link = xmalloc(sizeof(**link));
	**link = (struct review_request){ .dash = dash,
					  .target = xstrdup(target),
					  .draft = draft ? xstrdup(draft) : NULL,
					  .args = cJSON_CreateObject(),
					  .on_review = on_review };
	operation_put_args((*link)->args, args);
	start_next(dash, target);
}

void review_requests_done(struct dashboard *dash)
{
	for (struct review_request *request = dash->layout.reviews, *next; request;
	     request = next) {
		next = request->next;
		drop(request);
	}
}
