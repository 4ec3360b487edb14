/* session_list.c - build a row for each session record, and sort and filter the rows. */
#include "tui/model/session_list.h"

#include <stdio.h>
#include <string.h>

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/registry/unapplied.h"
#include "core/storage/storage.h"
#include "sessions/network/listening_ports.h"
#include "sessions/usage/budget.h"
#include "tui/model/log_lines.h"

#define LAST_PAUSE_S 0.5
#define NETWORK_PAUSE_S 2.0
/* Queued sessions come last, in the order that they start. */
#define RANK_QUEUED 3
#define LAST_BYTES_MAX 1024
/* Time enough to see that the selection has moved. */
#define JUMP_MS 1000
/* Per host: notifications in one update, and network subscriptions. */
#define HOST_NOTIFICATIONS_MAX 4
#define HOST_NETWORK_SUBS_MAX 64
/* In one sample: sessions whose sockets are counted, and whose ports are read. */
#define SOCKET_COUNTS_MAX 24
#define PORT_READS_MAX 4
#define PORTS_TEXT_MAX 96
/* The kernel's default ip_local_port_range. */
#define EPHEMERAL_PORT_MIN 32768
#define EPHEMERAL_PORT_MAX 60999

/* What remains of them in this update. */
struct budget {
	size_t notifications, subs;
};

static struct session_row *row_new(struct session_list *list, const char *name,
				   const struct record *record)
{
	struct session_row *row = xmalloc(sizeof(*row));
	auto_free char *home = storage_user_home();
	auto_free char *project = path_shorten(record->project ?: "-", home);
	auto_free char *command = text_quote_all(&record->command);
	size_t program = strcspn(command, " '");
	const char *slash = memrchr(command, '/', program);

	*row = (struct session_row){
		.list = list,
		.name = xstrdup(name),
		.started_ms = record->started_ms,
		.project = xstrdup(text_equal(project, "/") ? project : path_base(project)),
		.command = xstrndup(slash ? slash + 1 : command, 256),
	};
	return row;
}

static void row_free(struct session_row *row)
{
	subscription_free(row->last_sub);
	subscription_free(row->network_sub);
	strlist_done(&row->items);
	free(row->name);
	free(row->project);
	free(row->command);
	free(row->last);
	free(row->ports);
	free(row);
}

bool session_row_is_stale(const struct session_row *row)
{
	return row->host && !row->host->current;
}

bool session_row_is_agent(const struct session_row *row)
{
	const struct record *record = row->record;

	return record->agent || record->task || record->usage.has_tokens ||
	       record->usage.budget_usd > 0;
}

bool session_row_needs_attention(const struct session_row *row)
{
	return row->record->attention_count && !session_row_is_stale(row);
}

const char *session_row_host(const struct session_row *row)
{
	return row->host ? ssh_conn_destination(row->host->conn) : "";
}

static const struct attention *newest_item(const struct record *record, enum attention_kind kind)
{
	for (size_t at = record->attention_count; at--;)
		if (record->attention[at].kind == kind)
			return &record->attention[at];
	return NULL;
}

const struct attention *session_row_attention(const struct session_row *row)
{
	static const enum attention_kind order[] = { ATTENTION_REQUEST, ATTENTION_NETWORK,
						     ATTENTION_URL,     ATTENTION_AGENT,
						     ATTENTION_FILES,   ATTENTION_BUDGET,
						     ATTENTION_NOTICE,  ATTENTION_EXIT };
	const struct record *record = row->record;
	/* An agent's question stops its work, and a refused connection may be long past. */
	bool asks = record->state == STATE_BLOCKED && newest_item(record, ATTENTION_AGENT);

	for (size_t i = 0; i < ARRAY_LEN(order); i++) {
		const struct attention *item = newest_item(record, order[i]);

		if (item && !(asks && item->kind == ATTENTION_NETWORK))
			return item;
	}
	return NULL;
}

size_t session_row_refusals(const struct session_row *row)
{
	size_t count = 0;

	for (size_t i = 0; i < row->record->attention_count; i++)
		count += row->record->attention[i].kind == ATTENTION_NETWORK;
	return count;
}

static bool waits_for_network(const struct session_row *row)
{
	return newest_item(row->record, ATTENTION_REQUEST) || session_row_refusals(row);
}

/* An agent on pipes has no state that could say so. */
static bool is_at_budget(const struct session_row *row)
{
	const struct attention *item = session_row_attention(row);

	return item && item->kind == ATTENTION_BUDGET && row->record->state == STATE_NONE &&
	       budget_level(&row->record->usage) == BUDGET_SPENT;
}

struct label session_row_state(const struct session_row *row)
{
	const struct record *record = row->record;
	const struct attention *item = session_row_attention(row);
	const char *word = status_names[record->status];
	struct label label;

	if (record_has_ended(record)) {
		if (text_equal(record->reason, "stopped") || text_equal(record->reason, "timeout"))
			word = record->reason;
		else if (record->status == STATUS_EXITED)
			word = NULL;
	} else if (session_row_is_stale(row)) {
		word = "unknown";
	} else if (item && (item->kind == ATTENTION_NETWORK || item->kind == ATTENTION_FILES ||
			    item->kind == ATTENTION_URL || item->kind == ATTENTION_REQUEST)) {
		word = attention_names[item->kind];
	} else if (is_at_budget(row)) {
		word = "budget";
	} else if (record->status == STATUS_RUNNING) {
		word = record->state == STATE_NONE ? "running" : state_names[record->state];
	}
	if (word)
		snprintf(label.text, sizeof(label.text), "%s", word);
	else
		snprintf(label.text, sizeof(label.text), "exit %d", record->exit_code & 0xff);
	return label;
}

struct subscription *session_list_subscribe(const struct session_list *list, const char *name,
					    enum topic topic, double pause_s,
					    void (*on_update)(void *owner), void *owner)
{
	return subscription_new(list->loop, remote_hosts_locate(list->remotes, name), topic,
				pause_s, on_update, owner);
}

static void update_attention(struct session_row *row, struct budget *left)
{
	struct session_list *list = row->list;
	auto_strlist struct strlist known = row->items;
	bool changed = known.count != row->record->attention_count;

	row->items = (struct strlist){ 0 };
	for (size_t i = 0; i < row->record->attention_count; i++) {
		const struct attention *item = &row->record->attention[i];

		strlist_adopt(&row->items, xasprintf("%d %s", item->kind, item->text));
		if (strlist_has(&known, row->items.items[i]))
			continue;
		changed = true;
		if (left->notifications) {
			left->notifications--;
			list->on_attention(list->owner, row, item);
		}
	}

	bool watched = left->subs && waits_for_network(row);

	left->subs -= watched;
	if (changed || !watched)
		subscription_free(take_ptr(&row->network_sub));
	if (watched && !row->network_sub)
		row->network_sub =
			session_list_subscribe(list, row->name, TOPIC_NETWORK, NETWORK_PAUSE_S,
					       list->on_update, list->owner);
}

static int compare_with_name(const void *name, const void *slot)
{
	return strcmp(name, (*(struct session_row *const *)slot)->name);
}

static int compare_names(const void *left, const void *right)
{
	return compare_with_name((*(struct session_row *const *)left)->name, right);
}

struct session_row *session_list_find(const struct session_list *list, const char *name)
{
	struct session_row **slot = list->count ? bsearch(name, list->all, list->count,
							  sizeof(*slot), compare_with_name)
						: NULL;

	return slot ? *slot : NULL;
}

static struct session_row *update_row(struct session_list *list, const struct remote_host *host,
				      const struct record *record, struct budget *left)
{
	auto_free char *name =
		host ? xasprintf("%s@%s", record->name, ssh_conn_destination(host->conn))
		     : xstrdup(record->name);
	struct session_row *known = session_list_find(list, name);
	bool same = known && known->started_ms == record->started_ms;
	struct session_row *row = same ? known : row_new(list, name, record);

	if (known && known == list->selected && !same) {
		list->selected = row;
		list->jumped_ms = units_monotonic_ms();
	}
	row->place = known ? known->place : 0;
	row->record = record;
	row->host = host;
	if (record_has_ended(record))
		string_set(&row->ports, NULL);
	if (list->loop)
		update_attention(row, left);
	return row;
}

/* Lower is more urgent. A session whose item was dismissed is like any other. */
static int rank_of(const struct session_row *row)
{
	if (!session_row_needs_attention(row))
		return row->record->status == STATUS_QUEUED ? RANK_QUEUED : 2;
	return row->record->state != STATE_BLOCKED && !waits_for_network(row) && !is_at_budget(row);
}

static int compare_rows(const void *left, const void *right)
{
	const struct session_row *a = *(struct session_row *const *)left,
				 *b = *(struct session_row *const *)right;
	const struct session_list *list = a->list;

	if (a->place || b->place)
		return (a->place ?: INT_MAX) - (b->place ?: INT_MAX);
	if (rank_of(a) == RANK_QUEUED && rank_of(b) == RANK_QUEUED &&
	    record_ticket(a->record) != record_ticket(b->record))
		return record_ticket(a->record) < record_ticket(b->record) ? -1 : 1;

	int order = rank_of(a) - rank_of(b)
			    ?: session_column_compare(list->sort, a, b) * (list->reversed ? -1 : 1);

	return order ?: records_compare(a->record, b->record) ?: strcmp(a->name, b->name);
}

static bool passes_filter(const struct session_row *row, const struct strlist *words)
{
	struct label state = session_row_state(row);

	strlist_each (word, words)
		if (!strcasestr(row->name, word) && !strcasestr(row->project, word) &&
		    !strcasestr(row->command, word) && !strcasestr(state.text, word) &&
		    !strcasestr(row->record->agent ?: "", word) &&
		    !strcasestr(row->record->task ?: "", word))
			return false;
	return true;
}

int session_list_cursor(const struct session_list *list)
{
	for (int i = 0; i < list->shown_count; i++)
		if (list->shown[i] == list->selected)
			return i;
	return 0;
}

static bool is_listed(const struct session_row *row)
{
	const struct session_list *list = row->list;

	return list->shows_ended || row == list->selected || row->marked ||
	       row->record->attention_count || !record_has_ended(row->record) ||
	       unapplied_has_work(row->record);
}

/* If the selected row is no longer listed, selects row `cursor`. */
static void arrange(struct session_list *list, int cursor, bool keeps_places)
{
	auto_strlist struct strlist words = { 0 };
	int count = list->shown_count;
	bool kept = false;

	strlist_split(&words, list->filter ?: "", " ");
	list->shown = xrealloc(list->shown, (list->count + 1) * sizeof(*list->shown));
	list->shown_count = 0;
	list->traits = (struct list_traits){ .hosts = list->remotes && list->remotes->count };
	for (size_t i = 0; i < list->count; i++) {
		struct session_row *row = list->all[i];

		row->place = keeps_places ? row->place : 0;
		if (!row->place && !is_listed(row))
			continue;
		list_traits_add(&list->traits, row);
		if (row->place || passes_filter(row, &words)) {
			list->shown[list->shown_count++] = row;
			kept |= row == list->selected;
		}
	}
	list->changed |= !keeps_places || list->shown_count != count;
	qsort(list->shown, list->shown_count, sizeof(*list->shown), compare_rows);
	for (int i = 0; i < list->shown_count; i++)
		list->shown[i]->place = i + 1;
	if (!kept)
		list->selected =
			list->shown_count ? list->shown[MIN(cursor, list->shown_count - 1)] : NULL;
}

/* For a change that no key asked for. `had_selection` is from before it. */
static void arrange_unasked(struct session_list *list, int cursor, bool had_selection)
{
	const struct session_row *before = list->selected;

	arrange(list, cursor, list->held);
	if (had_selection && list->selected != before)
		list->jumped_ms = units_monotonic_ms();
}

void session_list_arrange(struct session_list *list)
{
	arrange_unasked(list, session_list_cursor(list), list->selected);
}

void session_list_rearrange(struct session_list *list)
{
	arrange(list, session_list_cursor(list), false);
}

bool session_list_selection_jumped(const struct session_list *list)
{
	return list->jumped_ms && units_monotonic_ms() - list->jumped_ms < JUMP_MS;
}

void session_list_update(struct session_list *list, const struct records *records)
{
	/* Attention items in a machine's first list raise no notification. */
	struct budget left = { list->loaded ? SIZE_MAX : 0, SIZE_MAX };
	struct session_row **all = NULL;
	size_t count = 0;
	int cursor = session_list_cursor(list);
	bool had_selection = list->selected;

	for (size_t i = 0; i < list->count; i++)
		list->all[i]->record = NULL;
	for (size_t i = 0; i < records->count; i++)
		*array_push(all, count) = update_row(list, NULL, &records->items[i], &left);
	for (int h = 0; list->remotes && h < list->remotes->count; h++) {
		const struct remote_host *host = &list->remotes->hosts[h];

		left = (struct budget){ host->listed ? HOST_NOTIFICATIONS_MAX : 0,
					HOST_NETWORK_SUBS_MAX };
		for (size_t i = 0; i < host->records.count; i++)
			*array_push(all, count) =
				update_row(list, host, &host->records.items[i], &left);
	}
	if (list->selected && !list->selected->record)
		list->selected = NULL;
	for (size_t i = 0; i < list->count; i++)
		if (!list->all[i]->record)
			row_free(list->all[i]);
	if (count)
		qsort(all, count, sizeof(*all), compare_names);
	free(list->all);
	list->all = all;
	list->count = count;
	list->loaded = list->changed = true;
	arrange_unasked(list, cursor, had_selection);
}

/* A reaped child's CPU time moves to its parent, so the sum includes short-lived processes. */
static void measure(struct session_row *row, const struct process_usage *usage)
{
	pid_t init = row->record->init_pid;
	uint64_t ticks = 0, in_tmpfs = 0;

	row->bytes = 0;
	for (size_t i = 0; init && i < usage->latest.count; i++) {
		const struct process_info *process = &usage->latest.items[i];

		if (process->init == init) {
			ticks += process->ticks + process->reaped_ticks;
			row->bytes += process->bytes;
			in_tmpfs = MAX(in_tmpfs, process->tmpfs_bytes);
		}
	}
	row->bytes += in_tmpfs;
	row->cpu = row->measured ? process_usage_percent(usage, ticks - MIN(ticks, row->ticks)) : 0;
	row->ports_due |= ticks != row->ticks;
	row->ticks = ticks;
	row->measured = row->bytes > 0;
}

static void copy_remote_usage(struct session_row *row)
{
	const cJSON *usage = json_get(row->host->usage, row->record->name);

	row->measured = usage;
	row->cpu = (double)MIN(MAX(json_int(usage, "cpu", 0), 0), 99999);
	row->bytes = MAX(json_int(usage, "bytes", 0), 0);

	const char *ports = json_text(usage, "ports") ?: "";
	size_t len = MIN(strspn(ports, "0123456789,"), PORTS_TEXT_MAX);

	free(row->ports);
	row->ports = len && !record_has_ended(row->record) ? xstrndup(ports, len) : NULL;
}

/* An agent's own helpers listen on ports that the kernel chooses, and serve no page. */
char *session_ports_text(const struct record *record)
{
	auto_json cJSON *ports =
		listening_ports_count_sockets(record) ? listening_ports_of(record) : NULL;
	auto_buffer struct buffer text = { 0 };
	const cJSON *port;

	cJSON_ArrayForEach (port, ports)
		if (text.len + strlen(",65535") <= PORTS_TEXT_MAX &&
		    !(record->agent && port->valueint >= EPHEMERAL_PORT_MIN &&
		      port->valueint <= EPHEMERAL_PORT_MAX))
			buffer_printf(&text, "%s%d", text.len ? "," : "", port->valueint);
	return text.len ? buffer_take(&text) : NULL;
}

/* Returns whether it read the tables. A session that has run may have exchanged a socket. */
static bool update_ports(struct session_row *row)
{
	int sockets = row->host ? 0 : listening_ports_count_sockets(row->record);
	bool differs = sockets != row->sockets || (sockets && row->ports_due);

	row->ports_due = false;
	row->sockets = sockets;
	if (differs) {
		free(row->ports);
		row->ports = session_ports_text(row->record);
	}
	return differs;
}

/* The selected session, and then the others in turn, so that the cost does not grow with them. */
static void sample_ports(struct session_list *list)
{
	size_t counts = 0, reads = list->selected && update_ports(list->selected);

	for (size_t i = 0; i < list->count && counts < SOCKET_COUNTS_MAX && reads < PORT_READS_MAX;
	     i++) {
		struct session_row *row = list->all[list->next_ports++ % list->count];

		if (row != list->selected && !row->host && !record_has_ended(row->record)) {
			counts++;
			reads += update_ports(row);
		}
	}
}

void session_list_measure(struct session_list *list, const struct process_usage *usage)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->all[i]->host)
			copy_remote_usage(list->all[i]);
		else
			measure(list->all[i], usage);
	sample_ports(list);
	list->changed = true;
	session_list_arrange(list);
}

static void on_last(void *owner)
{
	struct session_row *row = owner;
	const char *summary = json_text(subscription_reply(row->last_sub), "summary");

	free(row->last);
	if (row->record->tty || row->host)
		row->last = summary ? xstrndup(summary, LAST_BYTES_MAX) : NULL;
	else
		row->last = log_lines_last(row->name);
	row->list->changed = true;
	row->list->on_update(row->list->owner);
}

void session_list_watch(struct session_list *list, int first, int count)
{
	for (int i = first; i < MIN(first + count, list->shown_count); i++)
		list->shown[i]->in_view = true;
	for (size_t i = 0; i < list->count; i++) {
		struct session_row *row = list->all[i];
		enum topic topic = row->record->tty ? TOPIC_SUMMARY : TOPIC_CHANGES;

		if (!row->in_view || record_last(row->record))
			subscription_free(take_ptr(&row->last_sub));
		else if (!row->last_sub)
			row->last_sub = session_list_subscribe(list, row->name, topic, LAST_PAUSE_S,
							       on_last, row);
		row->in_view = false;
	}
}

void session_list_targets(const struct session_list *list, struct strlist *names)
{
	for (int i = 0; i < list->shown_count; i++)
		if (list->shown[i]->marked)
			strlist_add(names, list->shown[i]->name);
	if (!names->count && list->selected)
		strlist_add(names, list->selected->name);
}

void session_list_done(struct session_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		row_free(list->all[i]);
	free(list->all);
	free(list->shown);
	free(list->filter);
}
