/* Frames stay inside the input, and a frame that has not all arrived is never refused. */
#include "core/protocol.h"
#include "tests/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *at = (const char *)data;
	struct frame frame, partial;
	struct error err;
	ssize_t used;

	while ((used = protocol_parse(at, size, &frame, &err)) > 0) {
		assert((size_t)used <= size && frame.len <= PROTOCOL_PAYLOAD_MAX);
		assert(frame.payload + frame.len == at + used);
		assert(protocol_parse(at, used - 1, &partial, &err) == 0);

		auto_json cJSON *json = protocol_json(&frame);

		protocol_get_error(json, &err);
		at += used;
		size -= used;
	}
	return 0;
}
