/* net_client.c - send network requests to a keeper, and save rules in the settings. */
#include "core/control/net_client.h"

#include "core/base/fd.h"
#include "core/base/text.h"
#include "core/control/keeper_client.h"
#include "core/settings/edit.h"
#include "core/storage/storage.h"

/* In the state area. Each approver holds a read lock on it until it exits. */
#define APPROVER_FILE "attended"
#define SHOWN_REFS_MAX 4
#define SHOWN_REF_BYTES 40
#define SHORT_ID_DIGITS 7

static cJSON *final_report(const struct session *session, struct error *err)
{
	static const char *const arrays[] = { "connections", "ports", "published" };
	cJSON *report = json_load(session->dir, NETWORK_FILE, NETWORK_VERSION, err);

	if (!report && err->code != ENOENT)
		return NULL;
	report = report ? report : cJSON_CreateObject();
	for (size_t i = 0; i < ARRAY_LEN(arrays); i++)
		if (!cJSON_IsArray(json_get(report, arrays[i])))
			json_put(report, arrays[i], cJSON_CreateArray());
	return report;
}

cJSON *net_client_list(const struct session *session, struct error *err)
{
	if (record_has_ended(&session->record))
		return final_report(session, err);

	cJSON *report = keeper_client_ask(session, keeper_client_request("net-list"), err);
	bool just_ended = !report && (err->code == ESRCH || err->code == ECONNRESET);

	return just_ended ? final_report(session, err) : report;
}

static char *describe_commits(const cJSON *item)
{
	const char *ref = json_text(item, "ref") ?: "", *change = json_text(item, "change");
	const char *from = json_text(item, "old") ?: "", *to = json_text(item, "new") ?: "";
	auto_free char *name = text_excerpt(
		skip_prefix(ref, "refs/heads/") ?: skip_prefix(ref, "refs/tags/") ?: ref,
		SHOWN_REF_BYTES);

	if (text_equal(change, "delete"))
		return xasprintf("%s was %.*s", name, SHORT_ID_DIGITS, from);
	if (text_equal(change, "create"))
		return xasprintf("%s at %.*s", name, SHORT_ID_DIGITS, to);
	return xasprintf("%s %.*s -> %.*s", name, SHORT_ID_DIGITS, from, SHORT_ID_DIGITS, to);
}

char *net_client_describe_request(const cJSON *row)
{
	auto_strlist struct strlist commits = { 0 };
	const char *summary = json_text(row, "summary") ?: "";
	const cJSON *item;
	bool updates = false;

	cJSON_ArrayForEach (item, json_get(row, "refs")) {
		updates |= text_equal(json_text(item, "change"), "update");
		if (json_text(item, "new") && commits.count <= SHOWN_REFS_MAX)
			strlist_adopt(&commits, commits.count < SHOWN_REFS_MAX
							? describe_commits(item)
							: xstrdup("..."));
	}
	if (!commits.count)
		return text_sanitise(summary);

	auto_free char *list = strlist_join(&commits, ", ");
	auto_free char *text =
		xasprintf("%s (%s%s)", summary, list, updates ? "; it may be a forced push" : "");

	return text_sanitise(text);
}

static int save(const char *project, const struct network_decision *decision, struct error *err)
{
	const char *list = decision->internal ? "network.allow_internal" : "network.allow";

	if (decision->choice == NETWORK_DENY)
		return edit_add_item(project, "network.deny", decision->rule, err);
	if (edit_remove_item(project, "network.deny", decision->rule, err) < 0)
		return -1;
	return edit_add_item(project, list, decision->rule, err);
}

int net_client_decide(const struct session *session, const struct network_decision *decision,
		      char **summary, struct error *err)
{
	static const char *const requests[] = { [NETWORK_ALLOW_ONCE] = "net-allow",
						[NETWORK_ALLOW] = "net-allow",
						[NETWORK_DENY] = "net-deny",
						[NETWORK_RELEASE] = "net-answer",
						[NETWORK_REFUSE] = "net-answer" };
	const struct record *record = &session->record;

	if (decision->always && !record->project) {
		fail(err, 0, "session %s has no project to save a rule for", record->name);
		return fail_hint(err, "for every project, see 'agenttop config set network.%s'",
				 decision->choice == NETWORK_DENY ? "deny" : "allow");
	}

	cJSON *request = keeper_client_request(requests[decision->choice]);

	json_put_text(request, "rule", decision->rule);
	if (decision->choice >= NETWORK_RELEASE) {
		json_put_text(request, "id", decision->request);
		json_put_bool(request, "release", decision->choice == NETWORK_RELEASE);
	} else {
		json_put_bool(request, "once", decision->choice == NETWORK_ALLOW_ONCE);
		json_put_bool(request, "internal", decision->internal);
	}

	auto_json cJSON *reply = keeper_client_ask(session, request, err);

	if (!reply)
		return -1;
	string_set(summary, json_text(reply, "summary"));
	if (decision->always && save(record->project, decision, err) < 0)
		return fail_while(err, "the rule is in force, but not saved");
	return 0;
}

int net_client_publish(const struct session *session, const char *ports, struct error *err)
{
	cJSON *request = keeper_client_request("net-publish");

	json_put_text(request, "ports", ports);

	auto_json cJSON *reply = keeper_client_ask(session, request, err);

	return reply ? (int)json_int(reply, "host_port", 0) : -1;
}

int net_approver_register(struct error *err)
{
	auto_fd int dir = storage_open(STORAGE_STATE, "", err);

	if (dir < 0)
		return -1;

	auto_fd int fd = openat(dir, APPROVER_FILE, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);

	/* A POSIX lock, which a keeper forked from the dashboard does not inherit. */
	if (fd < 0 || fcntl(fd, F_SETLK, &(struct flock){ .l_type = F_RDLCK }) < 0)
		return fail(err, errno, "lock %s", APPROVER_FILE);
	return take_fd(&fd);
}

bool net_approver_exists(void)
{
	auto_free char *path = storage_path(STORAGE_STATE, APPROVER_FILE);
	auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct flock probe = { .l_type = F_WRLCK };

	return fd >= 0 && fcntl(fd, F_GETLK, &probe) == 0 && probe.l_type != F_UNLCK;
}
