/* detach_key.c - match the detach key as a control byte, or in kitty or modifyOtherKeys form. */
#include "sessions/terminal/input/detach_key.h"

#include <string.h>

#include "core/base/ctrl_key.h"
#include "sessions/terminal/input/keys.h"

void detach_key_init(struct detach_key *detach, const char *name)
{
	*detach = (struct detach_key){ .key = ctrl_key_parse(name) };
}

void detach_key_set_modes(struct detach_key *detach, const char *undo)
{
	detach->kitty_enabled = strstr(undo, "\033[<") || strstr(undo, "\033[=");
	detach->other_keys_enabled = strstr(undo, "\033[>4;");
}

/* Parses a complete CSI, tracks bracketed paste, and returns whether it is the detach key. */
static bool match_sequence(struct detach_key *detach)
{
	struct csi csi;

	if (!csi_parse(detach->sequence + 2, detach->sequence + detach->len, &csi))
		return false;
	detach->kitty_seen |= csi.final == 'u' && !detach->pasting;
	if (csi.prefix || csi.intermediate)
		return false;
	if (csi.final == '~' && csi.count == 1 && (csi.params[0] == 200 || csi.params[0] == 201))
		detach->pasting = csi.params[0] == 200;
	return !detach->pasting && detach->key >= 0 && keys_is_ctrl(&csi, detach->key);
}

bool detach_key_has_pending(const struct detach_key *detach)
{
	return detach->len > detach->forwarded;
}

void detach_key_flush(struct detach_key *detach, struct buffer *out)
{
	buffer_add(out, detach->sequence + detach->forwarded, detach->len - detach->forwarded);
	detach->forwarded = detach->len;
}

static void end_sequence(struct detach_key *detach, struct buffer *out)
{
	detach_key_flush(detach, out);
	detach->len = detach->forwarded = 0;
}

static bool continues(const struct detach_key *detach, char byte)
{
	if (detach->len < 2)
		return detach->len == 1 && byte == '[';
	return detach->len < sizeof(detach->sequence) && byte >= ' ' && byte <= '~';
}

static bool scan_byte(struct detach_key *detach, char byte, struct buffer *out)
{
	if (continues(detach, byte)) {
		detach->sequence[detach->len++] = byte;
		if (detach->len == 2 || byte < '@')
			return false;
		if (match_sequence(detach))
			return true;
		end_sequence(detach, out);
		return false;
	}
	if (detach->len)
		end_sequence(detach, out);
	if (byte == ESC)
		detach->sequence[detach->len++] = byte;
	else if ((unsigned char)byte == detach->key && !detach->pasting)
		return true;
	else
		buffer_add_byte(out, byte);
	return false;
}

/*
 * Whether the ESC that ends a read of `len` bytes may start the detach key. The Esc key arrives in
 * a read of its own, and never as a bare ESC under the kitty keyboard protocol.
 */
static bool may_be_partial_key(const struct detach_key *detach, size_t len)
{
	if (detach->key < 0)
		return false;
	return len > 1 ? detach->kitty_enabled || detach->other_keys_enabled
		       : detach->kitty_enabled && detach->kitty_seen;
}

bool detach_key_scan(struct detach_key *detach, const char *bytes, size_t len, struct buffer *out)
{
	for (size_t i = 0; i < len; i++) {
		if (scan_byte(detach, bytes[i], out)) {
			detach->len = detach->forwarded = 0;
			return true;
		}
	}
	if (detach->pasting || (detach->len == 1 && !may_be_partial_key(detach, len)))
		detach_key_flush(detach, out);
	return false;
}
