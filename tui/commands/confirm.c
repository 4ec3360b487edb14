/* confirm.c - questions, and the one about trust. What a project wrote is shown only sanitised. */
#include "tui/commands/confirm.h"

#include <stdio.h>
#include <string.h>

#include "core/base/fd.h"
#include "core/base/text.h"

/* A longer list may have scrolled its worst line off the screen. */
#define SCREENFUL_BYTES 600
#define SCREENFUL_LINES 12

bool confirm_is_possible(void)
{
	pid_t foreground = tcgetpgrp(STDIN_FILENO);

	return isatty(STDIN_FILENO) && isatty(STDERR_FILENO) &&
	       (foreground < 0 || foreground == getpgrp());
}

/* Byte by byte: what follows the line belongs to the session. */
static char *read_line(void)
{
	auto_buffer struct buffer line = { 0 };

	for (char byte; read(STDIN_FILENO, &byte, 1) == 1; buffer_add_byte(&line, byte))
		if (byte == '\n' || byte == '\r')
			return text_trim(buffer_take(&line));
	fputc('\n', stderr);
	return NULL;
}

enum answer confirm_ask(const char *fmt, ...)
{
	va_list ap;

	va_start(ap, fmt);
	auto_free char *question = xvasprintf(fmt, ap), *safe = text_sanitise(question);
	va_end(ap);

	while (confirm_is_possible()) {
		fflush(stdout);
		fprintf(stderr, "%s [y/N] ", safe);

		auto_free char *line = read_line();

		if (!line)
			break;
		if (strcasecmp(line, "y") == 0 || strcasecmp(line, "yes") == 0)
			return ANSWER_YES;
		if (!*line || strcasecmp(line, "n") == 0 || strcasecmp(line, "no") == 0)
			return ANSWER_NO;
	}
	return ANSWER_NONE;
}

static void show_keys(const struct settings *settings)
{
	const cJSON *value;

	fputs("That is a long list; scroll up to read it all. It sets:", stderr);
	cJSON_ArrayForEach (value, settings->local_values)
		fprintf(stderr, " %s", value->string);
	fputs(settings->local.entry_count ? " " LOCAL_FOLDER "/\n" : "\n", stderr);
}

void confirm_show_asks(const struct settings *settings)
{
	auto_free char *dir = text_sanitise(settings->local.dir);
	size_t bytes = 0;

	fprintf(stderr, "The settings in %s %s for:\n", dir,
		settings->trust == TRUST_CHANGED ? "have changed, and now ask" : "ask");
	strlist_each (ask, &settings->asks) {
		auto_free char *safe = text_sanitise(ask);

		fprintf(stderr, "  %s\n", safe);
		bytes += strlen(safe);
	}
	if (bytes > SCREENFUL_BYTES || settings->asks.count > SCREENFUL_LINES)
		show_keys(settings);
}

int confirm_trust(struct settings *settings, struct error *err)
{
	if (settings_withheld(settings) && settings->trust != TRUST_REFUSED &&
	    confirm_is_possible()) {
		confirm_show_asks(settings);

		enum answer answer = confirm_ask("Trust them, until they change?");

		if (answer != ANSWER_NONE &&
		    settings_answer(settings, answer == ANSWER_YES, err) < 0)
			return -1;
	}
	if (settings->trusted_once ||
	    (settings_withheld(settings) && settings->trust != TRUST_REFUSED))
		trust_note(settings->trusted_once ? "once" : "ignored", settings->local.dir,
			   settings->local.hash);
	settings_report(settings);
	return 0;
}
