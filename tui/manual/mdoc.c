/* mdoc.c - escape text so that no word of it is taken for markup. */
#include "tui/manual/mdoc.h"

#include <ctype.h>
#include <string.h>

#include "core/base/strlist.h"

/* mandoc remarks on longer lines. */
#define LINE_WIDTH 78

static void add_escaped(struct buffer *out, const char *text)
{
	for (; *text; text++) {
		if (*text == '\\')
			buffer_add_text(out, "\\e");
		else if (*text == '"')
			buffer_add_text(out, "\\(dq");
		else
			buffer_add_byte(out, *text);
	}
}

void mdoc_sentence(struct buffer *out, const char *text)
{
	auto_strlist struct strlist words = { 0 };
	size_t line = out->len;

	strlist_split(&words, text, " \n");
	strlist_each (word, &words) {
		if (out->len > line) {
			bool breaks = out->data[out->len - 1] == '.' ||
				      out->len - line + strlen(word) >= LINE_WIDTH;

			buffer_add_byte(out, breaks ? '\n' : ' ');
			line = breaks ? out->len : line;
		}
		if (out->len == line && strchr(".'", *word))
			buffer_add_text(out, "\\&");
		add_escaped(out, word);
	}
	if (words.count)
		buffer_add_text(out, out->data[out->len - 1] == '.' ? "\n" : ".\n");
}

void mdoc_argument(struct buffer *out, const char *word)
{
	bool like_macro = isupper((unsigned char)word[0]) && islower((unsigned char)word[1]);
	size_t len = strlen(word);

	buffer_add_text(out, like_macro ? " \\&" : " ");
	add_escaped(out, word);
	if (len > 1 && strchr(".,:;)]?!", word[len - 1]))
		buffer_add_text(out, "\\&");
}
