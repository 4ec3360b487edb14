/* status_bars.c - draw the header and the status rows of remote hosts. */
#include "tui/dashboard/status_bars.h"

#include <inttypes.h>
#include <string.h>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/base/version.h"
#include "core/registry/unapplied.h"
#include "tui/dashboard/dashboard.h"

/* From the least room to the most. */
enum {
	SHOWS_COUNTS,
	SHOWS_COST,
	SHOWS_ALL_COUNTS,
	SHOWS_CPU,
	SHOWS_MEMORY,
	SHOWS_HISTORY,
	SHOWS_VOLUMES,
};

struct counts {
	size_t running, working, queued, ended, waiting, unapplied, marked;
	int connected;
};

/* The marks are those of the sessions that ran today. "+" stands for a host that has not told. */
static void sample_cost(struct header *header, const struct session_list *list)
{
	struct usage total = { .has_cost = true, .cost_usd = usage_today(&header->today) };
	int64_t midnight_ms = units_midnight_ms(units_now_ms());
	bool is_partial = false;

	for (int i = 0; i < list->remotes->count; i++) {
		total.cost_usd += MAX(list->remotes->hosts[i].today_usd, 0);
		is_partial |= list->remotes->hosts[i].today_usd < 0;
	}
	for (size_t i = 0; i < list->count; i++) {
		const struct record *record = list->all[i]->record;

		if (!record->usage.has_cost || (record->ended_ms && record->ended_ms < midnight_ms))
			continue;
		total.list_price |= record->usage.list_price;
		total.estimated |= record->usage.estimated;
	}
	*header->cost = '\0';
	if (total.cost_usd > 0)
		snprintf(header->cost, sizeof(header->cost), "%s%s", usage_cost_label(&total).text,
			 is_partial ? "+" : "");
}

void header_sample(struct header *header, const struct session_list *list)
{
	double *newest = &header->cpu[HEADER_SAMPLES - 1];

	memmove(header->cpu, header->cpu + 1, sizeof(header->cpu) - sizeof(*newest));
	*newest = 0;
	header->bytes = 0;
	for (size_t i = 0; i < list->count; i++) {
		*newest += list->all[i]->cpu;
		header->bytes += list->all[i]->bytes;
	}
	sample_cost(header, list);
}

static struct counts count_sessions(const struct session_list *list)
{
	struct counts counts = { 0 };

	for (int i = 0; i < list->remotes->count; i++)
		counts.connected += list->remotes->hosts[i].current;
	for (size_t i = 0; i < list->count; i++) {
		const struct session_row *row = list->all[i];
		bool has_ended = record_has_ended(row->record);
		bool queued = row->record->status == STATUS_QUEUED;
		bool runs = !has_ended && !queued && !session_row_is_stale(row);
		enum state state = row->record->state;

		counts.ended += has_ended;
		counts.running += runs;
		counts.queued += queued;
		/* An agent on pipes has no state, and works until it ends. */
		counts.working += runs && (state == STATE_WORKING ||
					   (!row->record->tty && session_row_is_agent(row)));
		counts.waiting += session_row_needs_attention(row);
		counts.unapplied += unapplied_has_work(row->record);
		counts.marked += row->marked;
	}
	return counts;
}

static void write_counts(struct pen *pen, const struct session_list *list,
			 const struct counts *counts, int detail)
{
	bool agents = list->traits.agents, all = !agents || detail >= SHOWS_ALL_COUNTS;

	draw_text(pen, ROLE_BADGE, " agenttop ");
	draw_printf(pen, ROLE_TEXT, " %zu %s", agents ? counts->working : counts->running,
		    agents ? "working" : "running");
	if (counts->waiting) {
		draw_text(pen, ROLE_FAINT, " · ");
		draw_printf(pen, ROLE_BLOCKED, "%zu need%s you", counts->waiting,
			    counts->waiting == 1 ? "s" : "");
	}
	if (counts->unapplied) {
		draw_text(pen, ROLE_FAINT, " · ");
		draw_printf(pen, ROLE_DONE, "%zu to review", counts->unapplied);
	}
	if (counts->queued)
		draw_printf(pen, ROLE_FAINT, " · %zu queued", counts->queued);
	if (agents && all)
		draw_printf(pen, ROLE_FAINT, " · %zu running", counts->running);
	if (counts->ended && !agents)
		draw_printf(pen, ROLE_FAINT, " · %zu ended", counts->ended);
	if (list->remotes->count && all)
		draw_printf(pen, ROLE_FAINT, " · %d/%d hosts", counts->connected,
			    list->remotes->count);
	if (counts->marked)
		draw_printf(pen, ROLE_ACCENT, " · %zu marked", counts->marked);
	if (list->filter)
		draw_printf(pen, ROLE_ACCENT, " · /%s", list->filter);
}

static void write_history(struct pen *pen, const struct header *header)
{
	static const char *const bars[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	double full = 100;

	for (int i = 0; i < HEADER_SAMPLES; i++)
		full = MAX(full, header->cpu[i]);
	for (int i = 0; i < HEADER_SAMPLES; i++)
		draw_text(pen, ROLE_ACCENT, bars[(int)(header->cpu[i] / full * 7 + 0.5)]);
	pen->x++;
}

static void write_totals(struct pen *pen, const struct dashboard *dash, int detail)
{
	const struct header *header = &dash->layout.header;

	if (detail >= SHOWS_COST && *header->cost) {
		draw_text(pen, ROLE_FAINT, "  today ");
		draw_text(pen, ROLE_STRONG, header->cost);
	}
	if (detail >= SHOWS_CPU)
		draw_text(pen, ROLE_FAINT, "  cpu ");
	if (detail >= SHOWS_HISTORY)
		write_history(pen, header);
	if (detail >= SHOWS_CPU)
		draw_printf(pen, ROLE_TEXT, "%2.0f%%", header->cpu[HEADER_SAMPLES - 1]);
	if (detail >= SHOWS_MEMORY) {
		draw_text(pen, ROLE_FAINT, "  mem ");
		draw_text(pen, ROLE_TEXT, units_size(header->bytes).text);
	}
	if (detail >= SHOWS_VOLUMES && dash->volume_bytes >= 0) {
		draw_text(pen, ROLE_FAINT, "  volumes ");
		draw_text(pen, ROLE_TEXT, units_size(dash->volume_bytes).text);
	}
	pen->x++;
}

void header_draw(const struct dashboard *dash, struct area area)
{
	struct pen pen = draw_on(area, ROLE_BAR);
	struct counts counts = count_sessions(&dash->sessions);

	for (int detail = SHOWS_VOLUMES;; detail--) {
		struct pen left = { 0 }, right = { 0 };

		write_counts(&left, &dash->sessions, &counts, detail);
		write_totals(&right, dash, detail);
		if (left.x + right.x <= area.cols || detail == SHOWS_COUNTS) {
			write_counts(&pen, &dash->sessions, &counts, detail);
			pen.x = area.cols - right.x;
			write_totals(&pen, dash, detail);
			return;
		}
	}
}

/* Returns NULL if there is nothing to report. */
static char *describe_host(const struct remote_host *host, enum role *role)
{
	struct ssh_conn_status status = ssh_conn_status(host->conn);

	*role = status.error ? ROLE_ERROR : ROLE_BLOCKED;
	if (status.error && status.state == SSH_CONN_DOWN)
		return xasprintf("down, retry in %ds: %s", status.retry_s, status.error);
	if (status.error)
		return xasprintf("down, retrying: %s", status.error);
	if (status.state == SSH_CONN_SLOW)
		return xstrdup("slow: no reply for several seconds");
	*role = ROLE_FAINT;
	if (!host->current || !status.release)
		return xstrdup("connecting…");
	if (host->missing)
		return xasprintf("%" PRId64 " more sessions are not shown", host->missing);
	if (!text_equal(status.release, AGENTTOP_VERSION))
		return xasprintf("runs agenttop %s, and this is " AGENTTOP_VERSION, status.release);
	return NULL;
}

int header_draw_hosts(const struct remote_hosts *remotes, struct area area)
{
	int count = 0;

	for (int i = 0; i < remotes->count && area.rows; i++) {
		enum role role;
		auto_free char *text = describe_host(&remotes->hosts[i], &role);
		struct pen pen = draw_in(area_row(area, count));

		if (!text)
			continue;
		count++;
		draw_text(&pen, role, role == ROLE_ERROR ? " ✗ " : " ○ ");
		draw_printf(&pen, ROLE_STRONG, "%s  ",
			    ssh_conn_destination(remotes->hosts[i].conn));
		draw_fit(&pen, role, text, area.cols - pen.x, ALIGN_LEFT);
	}
	if (count > area.rows) {
		struct pen pen = draw_on(area_row(area, area.rows - 1), ROLE_TEXT);

		draw_printf(&pen, ROLE_BLOCKED, " ○ %d more hosts have problems",
			    count - area.rows + 1);
	}
	return MIN(count, area.rows);
}
