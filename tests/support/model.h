/* model.h - a terminal model for tests, with buffers in place of a keeper's logs and clients. */
#pragma once

#include "sessions/terminal/paint.h"

struct model {
	struct terminal *term;
	struct buffer log, ring, answers, controller, others;
};

#define auto_model __attribute__((cleanup(model_done)))

/* With `attached`, `controller` and `others` are filled too. */
void model_init(struct model *model, int cols, int rows, bool attached);
void model_done(struct model *model);
/* In pieces of at most `piece` bytes. */
void model_feed_pieces(struct model *model, const char *bytes, size_t len, size_t piece);
void model_feed(struct model *model, const char *text);

/* These return allocated strings. */
char *model_screen(const struct model *model, bool colour);
/* What `logs` would show, without colour. */
char *model_log(struct model *model);
char *model_paint(struct model *model, enum paint_mode how);

/* Appends `count` pieces of text and controls for a screen of that size, chosen by `seed`. */
void model_generate(unsigned seed, int count, int cols, int rows, struct buffer *out);
/* Appends lines of words, colours, wide characters and emoji. */
void model_generate_prose(unsigned seed, struct buffer *out);
