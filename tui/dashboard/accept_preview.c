/* accept_preview.c - show the changes to a session's private copies, and accept them. */
#include "tui/dashboard/accept_preview.h"

#include "tui/dashboard/patch_preview.h"

void accept_preview_open(struct dashboard *dash, const struct session_row *row)
{
	static const struct patch_preview_options options = {
		.operation = "accept",
		.dry_kind = "preview",
		.title = "Private copies of",
		.question = "Accept these? The host may execute them.",
		.doing = "Accepting",
		.empty = "Its private copies have no changes.",
		.command = "accept",
	};

	patch_preview_open(dash, row, &options);
}
