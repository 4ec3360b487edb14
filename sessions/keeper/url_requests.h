/*
 * url_requests.h - the addresses that a session asks to open.
 *
 * It serves this request (see control.h), which replies {address} for a browser on the host:
 *
 *   address  {address} or {port}  takes that `url` item, or stands for that port of the session
 */
#pragma once

#include "sessions/keeper/peer.h"

void url_requests_start(struct keeper *keeper);
/* After a job has started. */
void url_requests_note_job(struct keeper *keeper);
void url_requests_end(struct keeper *keeper);
int url_requests_serve(struct peer *peer, const cJSON *request, struct error *err);
