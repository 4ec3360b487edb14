/* tally.c - hash and count what is read. */
#include "sessions/images/helper/tally.h"

#include <stdio.h>

#include "core/base/units.h"

#define TELL_EVERY_MS 50

EVP_MD_CTX *tally_new(void)
{
	EVP_MD_CTX *tally = EVP_MD_CTX_new();

	if (!tally || !EVP_DigestInit_ex(tally, EVP_sha256(), NULL))
		abort();
	return tally;
}

void tally_finish(EVP_MD_CTX *tally, char digest[DIGEST_HEX_SIZE])
{
	unsigned char bytes[EVP_MAX_MD_SIZE] = { 0 };

	EVP_DigestFinal_ex(tally, bytes, NULL);
	EVP_MD_CTX_free(tally);
	for (size_t i = 0; i < DIGEST_HEX_SIZE / 2; i++)
		snprintf(digest + 2 * i, 3, "%02x", bytes[i]);
}

void meter_tell(const struct meter *meter, const cJSON *message)
{
	auto_free char *line = json_pack(message);

	if (meter->fd >= 0)
		dprintf(meter->fd, "%s\n", line);
}

void meter_advance(struct meter *meter, uint64_t bytes)
{
	meter->done += bytes;
	if (units_steady_ms() - meter->told_ms < TELL_EVERY_MS)
		return;

	auto_json cJSON *message = cJSON_CreateObject();

	meter->told_ms = units_steady_ms();
	json_put_int(message, "done", (int64_t)meter->done);
	json_put_int(message, "total", (int64_t)meter->total);
	meter_tell(meter, message);
}
