/* steering.h - the requests by which a script drives a session: "screen", "send" and "await". */
#pragma once

#include "sessions/keeper/peer.h"

int steering_serve_screen(struct peer *peer, const cJSON *request, struct error *err);
int steering_serve_send(struct peer *peer, const cJSON *request, struct error *err);
int steering_serve_await(struct peer *peer, const cJSON *request, struct error *err);

/* Each gives the replies that have become due: the record has changed, or the job took input. */
void steering_note_record(struct keeper *keeper);
void steering_note_room(struct job *job);
