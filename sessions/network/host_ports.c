/* host_ports.c - parse and check the ports of the host's loopback that a session gets. No I/O. */
#include "sessions/network/host_ports.h"

#include "sessions/network/nft_redirect.h"

int host_ports_parse(const char *text, struct published_port *ports, struct error *err)
{
	struct published_port reversed;

	*ports = (struct published_port){ 0 };
	if (net_rule_parse_published_port(text, &reversed, err) < 0) {
		fail_usage(err, "bad host port '%s': it is not [GUESTPORT:]PORT", text);
		return fail_hint(err, "give ports from 1 to 65535, as in 5432 or 8000:11434");
	}
	*ports = (struct published_port){ .host_port = reversed.port, .port = reversed.host_port };
	if (ports->port != REDIRECT_PORT)
		return 0;
	fail_usage(err, "port %d inside belongs to the session's resolver", REDIRECT_PORT);
	return fail_hint(err, "choose another port inside, as in 5353:%d", ports->host_port);
}

int host_ports_find(const struct strlist *list, int port)
{
	struct published_port ports;
	struct error ignored;

	strlist_each (text, list)
		if (host_ports_parse(text, &ports, &ignored) == 0 && ports.port == port)
			return ports.host_port;
	return 0;
}

int host_ports_add(struct strlist *list, const char *text, struct error *err)
{
	struct published_port ports;

	if (host_ports_parse(text, &ports, err) < 0)
		return -1;

	int present = host_ports_find(list, ports.port);

	if (present == ports.host_port)
		return 0;
	if (present) {
		fail_usage(err, "port %d inside already leads to the host's port %d", ports.port,
			   present);
		return fail_hint(err, "choose another port inside, as GUESTPORT:%d",
				 ports.host_port);
	}
	if (list->count == HOST_PORTS_MAX)
		return fail_usage(err, "a session can have at most %d host ports", HOST_PORTS_MAX);
	strlist_adopt(list, xasprintf("%d:%d", ports.port, ports.host_port));
	return 0;
}

int host_ports_collect(const struct strlist *texts, bool host_network, struct strlist *list,
		       struct error *err)
{
	struct published_port ports;

	strlist_each (text, texts) {
		if (host_network ? host_ports_parse(text, &ports, err)
				 : host_ports_add(list, text, err))
			return -1;
		if (host_network && ports.port != ports.host_port) {
			fail_usage(err, "with --network host, the host's port %d cannot move to %d",
				   ports.host_port, ports.port);
			return fail_hint(err, "use port %d inside, or another network mode",
					 ports.host_port);
		}
	}
	return 0;
}
