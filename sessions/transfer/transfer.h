/*
 * transfer.h - send a file or a folder over a blocking socket. Either end may be hostile.
 *
 * The sender offers one FRAME_ENTRY, and the receiver replies {identity} of the folder that it will
 * fill. The content follows: a file's is FRAME_DATA up to a FRAME_END, or up to a FRAME_SKIP that
 * abandons it; a folder's is entries and FRAME_SKIPs up to a FRAME_END; a link has none. The
 * receiver then replies {skipped, skipped_count}. A FRAME_ERROR from either ends the connection.
 *
 * The receiver alone names the first entry. Neither end follows a symlink.
 */
#pragma once

#include <sys/stat.h>

#include "core/control/control.h"
#include "core/ipc/frame.h"

#define TRANSFER_DEPTH_MAX 128
#define TRANSFER_SKIPPED_MAX 200

enum transfer_frame {
	FRAME_ENTRY = 96, /* {name, mode, folder, link}; `link` is a symlink's target */
	FRAME_DATA = 97,
	FRAME_END = 98,
	FRAME_SKIP = 99, /* text: a path, and why it is left out */
};

/* Judges the entries that a copy makes on the host, by their real paths. */
struct transfer_guard {
	/* Returns why it must not be made, or NULL. A folder comes before its entries. */
	const char *(*check)(void *owner, const char *path, bool is_first);
	/* It has been made; a folder, with its entries. */
	void (*note)(void *owner, const char *path, bool is_folder);
	void *owner;
};

/* One end of a connection, which can carry several transfers. Set `sock` and zero the rest. */
struct transfer {
	int sock;               /* not owned */
	struct strlist skipped; /* "PATH: why", of the first TRANSFER_SKIPPED_MAX; untrusted */
	int64_t skipped_count;
	struct buffer store;                /* holds the last frame */
	const struct transfer_guard *guard; /* optional */
	void *written;                      /* a tsearch tree of the files of several sources */
};

#define auto_transfer __attribute__((cleanup(transfer_done)))

void transfer_done(struct transfer *transfer);

/* Where a copy goes. Declare it as `auto_target struct transfer_target t = { .dir = -1 }`. */
struct transfer_target {
	int dir;
	char *name;        /* in `dir`, or "." */
	char *shown;       /* the path for messages */
	bool needs_folder; /* it was typed with a final slash */
	bool several;      /* other sources go there too, and none replaces another's file */
	char *host_path;   /* the real path on the host, where no link may lead out; or NULL */
};

#define auto_target __attribute__((cleanup(transfer_target_done)))

void transfer_target_done(struct transfer_target *target);

/* Sends the open file or folder `fd`. `shown` is its path in messages. */
int transfer_send(struct transfer *transfer, int fd, const char *shown, struct error *err);
/*
 * Each file replaces the old one by a rename, once it is whole. A signal that ends the process
 * meanwhile removes the unfinished one.
 */
int transfer_receive(struct transfer *transfer, const struct transfer_target *target,
		     struct error *err);

/* Equal for one file only, in any mount and on any machine. */
char *transfer_identity(const struct stat *st);

/* These fail with the other end's FRAME_ERROR, if it has sent one. */
int transfer_write(struct transfer *transfer, int type, const void *payload, size_t len,
		   struct error *err);
int transfer_write_json(struct transfer *transfer, int type, const cJSON *json, struct error *err);
int transfer_read(struct transfer *transfer, struct frame *frame, struct error *err);
cJSON *transfer_read_json(struct transfer *transfer, int type, struct error *err);

int transfer_fail_protocol(struct error *err);
void transfer_add_written(struct transfer *transfer, const struct stat *st);
bool transfer_has_written(const struct transfer *transfer, const struct stat *st);
void transfer_add_skipped(struct transfer *transfer, const char *text, size_t len);
