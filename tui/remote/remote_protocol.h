/*
 * remote_protocol.h - the messages between two machines over ssh, and their parsers. No I/O.
 *
 * `agenttop serve` first writes a line, REMOTE_GREETING with its protocol and its release. Whatever
 * a login script prints before that is skipped. Frames follow (frame.h), and the first is one of
 * these requests:
 *
 *   run      {words, host, env, cols, rows, terminal, errors_apart, detachable}   runs `agenttop
 *                                     WORDS`, then sends the frames of an `exec` (control.h)
 *   operation  {operation, host, and the members of operation_put_args}   replies with
 *            operation_put_result, and then the raw output. FRAME_ERROR means that it is unknown.
 *   decide, dismiss   those two operations, as the first release asks for them: {} or FRAME_ERROR
 *   pane     {name, session_id}       replies {}, and then carries frames to and from that
 * session's keeper, and FRAME_EXIT once it has gone. A FRAME_ERROR without {understood} is from a
 *            release that lacks this request.
 *   copy     {session, what}          the same, for the requests of session_copy.h
 *   watch    {}                       no reply: a dashboard's queries follow
 *
 * A query is {id, about, tag}. It gets one FRAME_REPLY with that id once the reply's tag would
 * differ, or none after a request with only {id} has cancelled it. Nothing is sent unrequested.
 *
 *   about sessions  {}                      {sessions: records, omitted}
 *   about usage     {}                      at once: {usage: {NAME: {cpu, bytes}}, today_usd,
 *                                           reports}, the last if it knows the next query
 *   about report    {report: {kind, name, job, lines}}   at once: {answer}, {trouble} or
 *                                           {unchanged}. Kinds: policy, processes, events and jobs
 *   about feed      {name, topic, mirror}   {answer, trouble, parts}: subscription.h, log_replica.h
 */
#pragma once

#include "core/ipc/frame.h"
#include "core/registry/registry.h"

#define REMOTE_GREETING "agenttop-serve "
/* Unchanged while releases only add members and requests. 0 means that agenttop is missing. */
#define REMOTE_PROTOCOL 1

/* The variables that `run` takes from the client. Ends with NULL. */
extern const char *const remote_variables[];

#define REMOTE_NOISE_MAX ((size_t)64 << 10)
#define REMOTE_REPLY_MAX ((size_t)2 << 20)
#define REMOTE_VALUES_MAX 65536
#define REMOTE_SESSIONS_MAX 1000
/* Of each text in a listed record. */
#define REMOTE_TEXT_MAX 256
#define REMOTE_QUESTION_MAX 4096

/* Starts zeroed. */
struct greeting {
	struct buffer received;
	char release[32]; /* letters, digits and ".+~-" */
};

/* Returns 1 once it is complete, 0 before, and -1 if the other side is incompatible. */
int remote_read_greeting(struct greeting *greeting, const char *bytes, size_t len,
			 struct error *err);

/* The object in a FRAME_REPLY to a query, or NULL if the frame is anything else. */
cJSON *remote_read_reply(const struct frame *frame);

/* A copy of a reply's member; NULL if it is absent, or has over REMOTE_VALUES_MAX values. */
cJSON *remote_copy_member(const cJSON *reply, const char *key);

/* If not all fit, ended sessions that need no attention are omitted first. */
cJSON *remote_put_sessions(const struct records *records);
/* Drops malformed and duplicate records, and all pids. Returns how many sessions are missing. */
int64_t remote_get_sessions(const cJSON *reply, struct records *records);
