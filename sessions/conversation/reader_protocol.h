/*
 * reader_protocol.h - the frames between a keeper and its conversation reader.
 *
 * READER_SETUP comes first:
 *
 *   format, workdir   how to read the files; paths below `workdir` are shown relative to it
 *   files, subagent_files, id_files
 *                     arrays of {dir, pattern}. A pattern's components may hold `*` and {id}
 *   id                the conversation that the agent was started with, or null
 *   shared_dir        a folder whose files other sessions write too, or null
 *   since_ms          older records are not this session's
 *   started_ms        when this run of the session began
 *   cursor            that of the last batch that the keeper stored, or null
 *
 * READER_BATCH has what is new:
 *
 *   entries           [{kind, text, first}]; `first` marks a conversation's first prompt
 *   calls             [{time_ms, model, the four _tokens, long_cache_write, prompt_tokens,
 *                     context_window, main}]; see usage_meter.h
 *   skipped, damaged  how many records were not understood, and how many of those were malformed
 *   unknown_format    with either of those or calls: whether the latest records were all skipped
 *   cursor            where the next batch begins
 *   quota, id, problem   only if there is news: see usage.h; the latest conversation; why calls
 *                     are not counted
 *
 * READER_SYNC is answered by READER_SYNCED, after the batches of all that was written before it.
 */
#pragma once

#define READER_HELPER "agenttop-reader"

/* The most text that one entry, or all entries of one record, may hold. */
#define READER_TEXT_MAX ((size_t)1 << 20)
/* Of a conversation's id, and of a model's name. */
#define READER_NAME_MAX 200

enum reader_fd {
	READER_FD_KEEPER = 3,
	READER_FD_USERNS, /* the session's namespaces */
	READER_FD_MOUNTNS,
	READER_FD_END,
};

enum reader_frame {
	READER_SETUP = 1,
	READER_SYNC,
	READER_BATCH,
	READER_SYNCED,
	READER_FATAL, /* see frame_put_error */
};
