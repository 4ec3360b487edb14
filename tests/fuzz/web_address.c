/*
 * web_address.c - fuzz the addresses that a session asks to open.
 *
 * What is accepted is printable, has no user name, and stays the same page at another port.
 */
#include <string.h>

#include "core/base/text.h"
#include "sessions/network/web_address.h"
#include "tests/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	auto_free char *text = web_address_encode((const char *)data, size);
	struct web_address address, again;

	if (!text || !web_address_parse(text, &address))
		return 0;
	for (const char *at = text; *at; at++)
		assert(*at > ' ' && *at < 0x7f && *at != '\\');
	assert(strlen(text) <= WEB_ADDRESS_MAX && address.path_at <= strlen(text));
	assert(strcspn(text, "@%") >= address.path_at && *address.host);
	assert(address.port > 0 && address.port <= UINT16_MAX);
	assert(address.callback_port >= 0 && address.callback_port <= UINT16_MAX);
	assert(!address.is_sign_in || (address.tls && address.callback_port));
	if (!address.is_loopback)
		return 0;

	auto_free char *moved = web_address_at_port(text, &address, 8080);
	bool parsed = web_address_parse(moved, &again);

	assert(parsed || strlen(moved) > WEB_ADDRESS_MAX);
	assert(!parsed || (again.is_loopback && again.port == 8080 &&
			   text_equal(moved + again.path_at, text + address.path_at)));
	return 0;
}
