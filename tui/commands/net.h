/* net.h - what other commands say about a session's network. */
#pragma once

#include "core/registry.h"

/* For a session that has ended: names the hosts that it was refused, if any, and the remedy. */
void net_report_refusals(const struct session *session);
