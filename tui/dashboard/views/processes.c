/* processes.c - the Processes pane: a session's process tree. */
#include "tui/dashboard/dashboard.h"
#include "tui/model/session_report.h"

/* The deepest level that is indented. */
#define INDENT_MAX 24

enum {
	PID,
	STATE,
	CPU,
	MEMORY,
	COMMAND,
};

static const struct table_column columns[] = {
	[PID] = { "HOST PID", 8, 8, .spare = 2, .right = true },
	[STATE] = { "S", .least = 1, .most = 1, .spare = 3 },
	[CPU] = { "CPU", .least = 4, .most = 4, .right = true },
	[MEMORY] = { "MEM", .least = 5, .most = 5, .spare = 1, .right = true },
	[COMMAND] = { "COMMAND", .least = 20 },
	{ 0 },
};

struct tree_row {
	struct process_info process;
	char *prefix;
};

struct processes_pane {
	struct tree_row *rows;
	int count;
	int64_t taken_ms;
};

/* A host's pid means nothing on this machine. */
static char *command_of(const struct pane *pane, pid_t pid)
{
	const cJSON *item;

	if (!pane->remote)
		return process_usage_command(pid);
	cJSON_ArrayForEach (item, pane->remote->answer)
		if (json_int(item, "pid", 0) == pid)
			return xstrdup(json_text(item, "command") ?: "");
	return xstrdup("");
}

static void fill(void *owner, int index, int column, struct table_cell *cell)
{
	const struct processes_pane *state = ((struct pane *)owner)->state;
	const struct process_info *process = &state->rows[index].process;
	auto_free char *command =
		column == COMMAND && index ? command_of(owner, process->pid) : NULL;

	if (column == PID)
		table_printf(cell, ROLE_FAINT, "%d", process->pid);
	else if (column == STATE)
		table_printf(cell, process->state == 'R' ? ROLE_WORKING : ROLE_FAINT, "%c",
			     process->state);
	else if (column == CPU)
		table_printf(cell, process->cpu < 0.5 ? ROLE_FAINT : ROLE_TEXT, "%.0f%%",
			     process->cpu);
	else if (column == MEMORY)
		table_printf(cell, ROLE_TEXT, "%s", units_size(process->bytes).text);
	else if (command)
		table_printf(cell, ROLE_TEXT, "%s%s", state->rows[index].prefix, command);
	else
		table_set(cell, ROLE_FAINT, "the sandbox's init");
}

static size_t next_child(const struct process_sample *sample, pid_t parent, size_t from)
{
	while (from < sample->count && sample->items[from].parent != parent)
		from++;
	return from;
}

static void add_children(struct processes_pane *state, const struct process_sample *sample,
			 pid_t parent, const char *prefix, int depth)
{
	for (size_t at = next_child(sample, parent, 0), next; at < sample->count; at = next) {
		next = next_child(sample, parent, at + 1);

		bool last = next == sample->count;
		auto_free char *child_prefix = xasprintf("%s%s", prefix,
							 depth >= INDENT_MAX ? ""
							 : last              ? "   "
									     : "│  ");

		*array_push(state->rows, state->count) =
			(struct tree_row){ sample->items[at],
					   xasprintf("%s%s", prefix, last ? "└─ " : "├─ ") };
		add_children(state, sample, sample->items[at].pid, child_prefix, depth + 1);
	}
}

static void processes_close(struct pane *pane)
{
	struct processes_pane *state = pane->state;

	while (state->count)
		free(state->rows[--state->count].prefix);
	free(take_ptr(&state->rows));
}

static void build_tree(struct pane *pane, const struct process_sample *sample, pid_t init)
{
	struct processes_pane *state = pane->state;

	processes_close(pane);
	for (size_t i = 0; init && i < sample->count; i++) {
		if (sample->items[i].pid == init) {
			array_push(state->rows, state->count)->process = sample->items[i];
			add_children(state, sample, init, "", 0);
		}
	}
}

/* Each pid comes once and the root has no parent, so a host cannot make the tree endless. */
static void build_remote_tree(struct pane *pane)
{
	struct process_sample sample = { 0 };
	pid_t init = 0, last = 0;
	const cJSON *item;

	cJSON_ArrayForEach (item, pane->remote->answer) {
		struct process_info process = {
			.pid = (pid_t)json_int(item, "pid", 0),
			.parent = (pid_t)json_int(item, "parent", 0),
			.state = *(json_text(item, "state") ?: "?"),
			.cpu = (double)json_int(item, "cpu", 0),
			.bytes = json_int(item, "bytes", 0),
		};

		if (process.pid <= last || sample.count == REPORT_PROCESSES_MAX)
			continue;
		last = process.pid;
		init = process.parent ? init : process.pid;
		*array_push(sample.items, sample.count) = process;
	}
	build_tree(pane, &sample, init);
	free(sample.items);
}

static void processes_refresh(struct pane *pane)
{
	struct processes_pane *state = pane->state;
	const struct process_sample *sample = &pane->dash->usage.latest;
	const struct session_row *row = pane_row(pane);
	pid_t init = row ? row->record->init_pid : 0;

	if (pane->remote)
		build_remote_tree(pane);
	else if (!init || state->taken_ms != sample->taken_ms)
		build_tree(pane, sample, init);
	state->taken_ms = sample->taken_ms;
}

static void processes_draw(struct pane *pane, struct area area)
{
	struct processes_pane *state = pane->state;
	const struct session_row *row = pane_row(pane);

	if (state->count)
		table_draw(&pane->table, state->count, area);
	else if (!pane_awaits_report(pane, area))
		pane_message(area, ROLE_FAINT,
			     row && !record_has_ended(row->record) ? "Loading…"
								   : "No process is left.");
}

const struct view view_processes = {
	.title = "Processes",
	.report = "processes",
	.state_size = sizeof(struct processes_pane),
	.table = { .columns = columns, .fill = fill },
	.open = processes_refresh,
	.close = processes_close,
	.draw = processes_draw,
	.refresh = processes_refresh,
};
