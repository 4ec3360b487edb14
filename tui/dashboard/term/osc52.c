/* osc52.c - write the sequence that sets the terminal's clipboard. */
#include "tui/dashboard/term/osc52.h"

#include "core/base/base64.h"
#include "core/base/fd.h"
#include "core/base/process.h"

void osc52_copy(const struct buffer *text)
{
	auto_buffer struct buffer out = { 0 };

	buffer_add_text(&out, "\033]52;c;");
	base64_encode(text, &out);
	buffer_add_byte(&out, '\a');
	fd_write_all(STDOUT_FILENO, out.data, out.len);
}

const char *osc52_condition(void)
{
	return process_getenv("TMUX") ? "tmux has set-clipboard on" : "the terminal allows OSC 52";
}
