/* graphql.c - fuzz GraphQL documents. One that only reads cannot hide a mutation that follows it.
 */
#include "sessions/gateway/helper/http/graphql.h"

#include <string.h>

#include "core/base/text.h"
#include "tests/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	auto_free char *document = xstrndup((const char *)data, size);
	auto_free char *longer = xasprintf("%s\nmutation { x }", document);
	auto_strlist struct strlist fields = { 0 };

	if (graphql_only_reads(document, &fields)) {
		assert(!fields.count);
		assert(!graphql_only_reads(longer, &fields));
	}
	strlist_each (name, &fields)
		assert(!strpbrk(name, "\033\n "));
	return 0;
}
