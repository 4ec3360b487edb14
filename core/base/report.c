/* report.c - the one place that writes diagnostics. */
#include "core/base/report.h"

#include <stdio.h>
#include <unistd.h>

#include "core/base/text.h"

static int verbosity;

static void print_line(const char *prefix, const char *text)
{
	auto_free char *safe = text_sanitise(text);

	fflush(stdout);
	fprintf(stderr, "%s%s\n", prefix, safe);
}

printf_like(2, 0) static void print_formatted(const char *prefix, const char *fmt, va_list ap)
{
	auto_free char *text = xvasprintf(fmt, ap);

	print_line(prefix, text);
}

int report_error(const struct error *err)
{
	print_line("agenttop: ", err->text);
	if (err->hint[0])
		print_line("hint: ", err->hint);
	return err->status ? err->status : 1;
}

void report_warning(const char *fmt, ...)
{
	va_list ap;

	va_start(ap, fmt);
	print_formatted("agenttop: warning: ", fmt, ap);
	va_end(ap);
}

void report_notice(const char *fmt, ...)
{
	va_list ap;

	va_start(ap, fmt);
	print_formatted("agenttop: ", fmt, ap);
	va_end(ap);
}

void report_hint(const char *fmt, ...)
{
	va_list ap;

	va_start(ap, fmt);
	print_formatted("hint: ", fmt, ap);
	va_end(ap);
}

void report_detail(int level, const char *fmt, ...)
{
	va_list ap;

	if (level > verbosity)
		return;
	va_start(ap, fmt);
	print_formatted("agenttop: ", fmt, ap);
	va_end(ap);
}

void report_set_verbosity(int level)
{
	verbosity = level;
}

int report_verbosity(void)
{
	return verbosity;
}

bool report_wants_colour(int fd)
{
	const char *no_colour = getenv("NO_COLOR");

	return !(no_colour && *no_colour) && !text_equal(getenv("TERM"), "dumb") && isatty(fd);
}
