#include "protocol/ipc.h"

const char *event_kind_name(unsigned kind)
{
#define AS_NAME(symbol, name) name,
	static const char *const names[] = {EVENT_KINDS(AS_NAME)};
	return kind < EVENT_KIND_COUNT ? names[kind] : "unknown";
}

void ipc_begin(struct writer *writer, enum ipc_type type, unsigned core, uint32_t request)
{
	struct ipc_header header = {.type = type, .core = (uint16_t)core, .request = request};
	write_bytes(writer, &header, sizeof header);
}

struct bytes ipc_finish(struct writer *writer)
{
	uint32_t size = (uint32_t)writer_size(writer);
	memcpy(writer->start + offsetof(struct ipc_header, size), &size, sizeof size);
	return writer_bytes(writer);
}
