/*
 * listening_ports.c - read listening ports from /proc/PID/net.
 *
 * To read a table, the kernel walks the connections of the whole machine.
 */
#include "sessions/network/listening_ports.h"

#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/base/procfs.h"
#include "core/base/text.h"
#include "sessions/network/host_ports.h"
#include "sessions/network/nft_redirect.h"

#define STATE_LISTEN "0A"
#define BITMAP_SIZE ((UINT16_MAX + 1) / 8)

/* Whether a client of 127.0.0.1 or ::1 reaches it. The kernel prints 32-bit words as they are. */
static bool is_at_localhost(const char *hex)
{
	struct in6_addr address = { 0 };
	size_t count = strlen(hex) / 8;

	for (size_t i = 0; i < count; i++) {
		char word[9] = "";

		memcpy(word, hex + 8 * i, 8);
		address.s6_addr32[4 - count + i] = (uint32_t)strtoul(word, NULL, 16);
	}

	uint32_t last = ntohl(address.s6_addr32[3]);

	if (count == 1 || IN6_IS_ADDR_V4MAPPED(&address))
		return last == INADDR_ANY || last == INADDR_LOOPBACK;
	return IN6_IS_ADDR_UNSPECIFIED(&address) || IN6_IS_ADDR_LOOPBACK(&address);
}

/* The kernel lists listening sockets first, so stop at the first other one. */
static void mark_table(pid_t pid, const char *table, uint8_t *bitmap)
{
	auto_free char *path = xasprintf("/proc/%d/net/%s", pid, table);
	FILE *file = fopen(path, "re");
	char line[512], address[33], port[5], state[3];

	while (file && fgets(line, sizeof(line), file)) {
		if (sscanf(line, " %*[0-9]: %32[0-9A-F]:%4s %*s %2s", address, port, state) != 3)
			continue;
		if (strcmp(state, STATE_LISTEN) != 0)
			break;
		if (is_at_localhost(address))
			setbit(bitmap, strtoul(port, NULL, 16));
	}
	if (file)
		fclose(file);
}

static void mark_ports(pid_t pid, uint8_t *bitmap)
{
	mark_table(pid, "tcp", bitmap);
	mark_table(pid, "tcp6", bitmap);
}

/* Until the command has started, init may still be in the host's network. */
static bool has_own_network(const struct record *record)
{
	return record->status == STATUS_RUNNING && record->init_pid &&
	       !text_equal(record->network, "host");
}

cJSON *listening_ports_of(const struct record *record)
{
	auto_strlist struct strlist host_ports = { 0 };
	uint8_t bitmap[BITMAP_SIZE] = { 0 };
	cJSON *array = cJSON_CreateArray();

	if (!has_own_network(record))
		return array;
	mark_ports(record->init_pid, bitmap);
	json_strings(record->extra, RECORD_HOST_PORTS, &host_ports);
	for (int port = 1; port <= UINT16_MAX; port++)
		if (isset(bitmap, port) && port != REDIRECT_PORT &&
		    !host_ports_find(&host_ports, port))
			cJSON_AddItemToArray(array, cJSON_CreateNumber(port));
	return array;
}

bool listening_ports_has(pid_t pid, int port)
{
	uint8_t bitmap[BITMAP_SIZE] = { 0 };

	mark_ports(pid, bitmap);
	return port > 0 && port <= UINT16_MAX && isset(bitmap, port);
}

cJSON *listening_ports_idle(const struct strlist *host_ports)
{
	uint8_t bitmap[BITMAP_SIZE] = { 0 };
	cJSON *array = cJSON_CreateArray();
	struct published_port ports;

	if (host_ports->count)
		mark_ports(getpid(), bitmap);
	strlist_each (text, host_ports)
		if (host_ports_parse(text, &ports, &(struct error){ 0 }) == 0 &&
		    !isset(bitmap, ports.host_port))
			cJSON_AddItemToArray(array, cJSON_CreateString(text));
	return array;
}

static int count_in(pid_t pid, const char *file, const char *label)
{
	char text[256];

	procfs_read(PROCFS_OWN, pid, file, text, sizeof(text));

	const char *at = strstr(text, label);

	return at ? (int)strtol(at + strlen(label), NULL, 10) : 0;
}

int listening_ports_count_sockets(const struct record *record)
{
	if (!has_own_network(record))
		return 0;

	int count = count_in(record->init_pid, "net/sockstat", "TCP: inuse ") +
		    count_in(record->init_pid, "net/sockstat6", "TCP6: inuse ");

	/* One is the gateway's. */
	return MAX(count - !text_equal(record->network, "none"), 0);
}
