/* linger.h - whether systemd keeps the user's processes after the last logout. */
#pragma once

enum linger {
	LINGER_MOOT, /* systemd-logind does not run here */
	LINGER_OFF,
	LINGER_ON,
};

#define LINGER_COMMAND "loginctl enable-linger"

/* Runs no program, but asks the name service. */
enum linger linger_state(void);
/* Says that lingering is off, if it is and this state folder has not been told yet. */
void linger_mention_once(void);
