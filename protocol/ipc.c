#include "protocol/ipc.h"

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
