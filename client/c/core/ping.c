#include "client/c/include/tickrelay.h"
#include "protocol/datagram.h"

_Static_assert(TICKRELAY_PING_BYTES == PING_BYTES && TICKRELAY_DATAGRAM_MAX == DATAGRAM_BYTES_MAX,
	       "the public sizes follow the wire's");

void tickrelay_ping_write(uint8_t datagram[TICKRELAY_PING_BYTES], uint64_t token)
{
	struct writer writer = writer_of(memset(datagram, 0, PING_BYTES), PING_BYTES);
	write_u8(&writer, DATAGRAM_PING);
	write_u64(&writer, token);
}

bool tickrelay_pong_read(const void *datagram, size_t size, uint64_t *token)
{
	struct reader reader = reader_of(datagram, size);
	bool is_pong = read_u8(&reader) == DATAGRAM_PONG;
	*token = read_u64(&reader);
	return is_pong && !reader.failed;
}
