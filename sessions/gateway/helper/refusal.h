/* refusal.h - end a connection in the way that tells its client most. */
#pragma once

#include "sessions/gateway/helper/gateway.h"

/* Takes the socket over. Plain HTTP gets a 403 with `text`, TLS an alert, and the rest a reset. */
void refusal_start(struct gateway *gateway, int sock, int port, const char *text);
/* The same, for a client whose ClientHello has been read. */
void refusal_start_tls(struct gateway *gateway, int sock);
