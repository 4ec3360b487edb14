/*
 * control.h - the requests and frame types of a keeper's control socket.
 *
 * A request is a JSON object named by its "request" member, and gets one FRAME_REPLY or
 * FRAME_ERROR. Unknown members are ignored and an unknown request is an error, so the two sides can
 * be different releases. The numbers and names here never change their meaning.
 *
 *   attach   {cols, rows, view, ssh_agent}: output frames follow, then FRAME_EXIT
 *   exec     {command, env, workdir, tty, cols, rows}: starts a job connected to this client, and
 *            replies {pid}. For {title, id} see job_log.h
 *   check    {foreground}: the same for `sandbox.check`, which ends with a `foreground` client. A
 *            FRAME_ERROR follows the reply if it is stopped without a result
 *   copy     {what, ended}: the socket then carries the requests of session_copy.h
 *   recheck  {}: the files have changed outside a turn, so the check is due again
 *   wait     {}: FRAME_EXIT follows the reply when the session has ended
 *   stop     {grace_ms}: the same, after stopping it; 0 kills at once
 *   changes  {}: replies once the logs or record differ from the last such reply, if there was one
 *   dismiss  {kind, text}: clears attention items; with no text, all of the kind
 *   counts   {changes}: sets that member of the record
 *   applied  {applied}: whether all of its clone's work is applied; "counts" makes that false
 *   budget   {usd}: sets the budget; 0 is none
 *   rename   {name}: renames the session; EAGAIN while that has to wait
 *   screen   {form}: replies with a snapshot; see screen_snapshot.h
 *   send     {text, keys, enter, question}: types, and replies {pastes, agent, question, refused}
 *            once there is room for more. The reply's `question` numbers the prompt that the
 *            command is blocked on, or is 0. A request with one is refused at any other prompt.
 *            With `live`, it is a person's typing. The reply also says whether the command is
 *            `in_turn`, takes `prompts` through the next request, or has a question that is
 *            still `unseen` in the record
 *   prompt   {text, when_idle}: types the text and Enter, and replies {}; or {queued} if that has
 *            to wait for the end of the turn; or, without `when_idle`, {refused} at a question
 *   answer   {choice, text, question}: types the profile's keys, and replies {asked, unchanged}
 *            once the question has gone or has had time to. `question` is the record's
 *   pane     {cols, rows}: the terminal's size while this client is connected and none is in
 *            control
 *   await    {for, errors}: replies {state} once the session is "idle" or "blocked", or needs
 *            "attention". `error` ends a wait for "idle" too: without `errors`, as a FRAME_ERROR
 *
 * A request with "expires_ms", a time of CLOCK_MONOTONIC, is refused after that, since its client
 * has reported a failure by then.
 *
 * When a keeper closes the connection, its record is final.
 */
#pragma once

#define CONTROL_SOCKET "control"

/* Input that a client may send ahead of the keeper's FRAME_CREDIT. */
#define CONTROL_INPUT_WINDOW (256 << 10)

enum frame_type {
	/* From the client. */
	FRAME_REQUEST = 1,
	FRAME_INPUT = 2,     /* bytes for the job */
	FRAME_INPUT_END = 3, /* empty */
	FRAME_RESIZE = 4,    /* {cols, rows} */
	FRAME_SIGNAL = 5,    /* {signal} for the job */
	FRAME_CLOSE = 6,     /* {stream}: this output has no reader any more */
	FRAME_DETACH = 7,    /* empty; answered, after any last output, by FRAME_EXIT */

	/* From the keeper. */
	FRAME_REPLY = 64,
	FRAME_ERROR = 65,  /* see frame_put_error */
	FRAME_STDOUT = 66, /* bytes; also a pty's */
	FRAME_STDERR = 67,
	FRAME_CREDIT = 68, /* {bytes} of input have been passed on */
	FRAME_EXIT = 69,   /* last: {status, detached, outcome, ended_as, exit_code, notes, hint} */
	FRAME_UNDO = 70,   /* bytes that reset a terminal's modes after the next output */

	/* Only to and from `serve`; see picture_paste.h. */
	FRAME_PASTE_TARGET = 80, /* from it: the id of the agent that gets the keys, or empty */
	FRAME_PASTE_DATA = 81,   /* bytes to or from that keeper; empty closes the connection */
};
