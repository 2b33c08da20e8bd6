/*
 * Datagrams between a gateway and a node. Each has a route, by which the gateway knows its client,
 * so that all clients share the gateway's port, and several datagrams one packet.
 */
#pragma once

#include "protocol/datagram.h"

enum { BUNDLE_BYTES_MAX = 1 + sizeof(uint32_t) + 2 + DATAGRAM_BYTES_MAX };

struct routed_datagram {
	uint32_t route; /* never 0 */
	struct bytes datagram;
};

static inline struct writer bundle_begin(uint8_t buffer[BUNDLE_BYTES_MAX])
{
	struct writer bundle = writer_of(buffer, BUNDLE_BYTES_MAX);
	write_u8(&bundle, DATAGRAM_BUNDLE);
	return bundle;
}

static inline bool bundle_has_space(const struct writer *bundle, size_t size)
{
	return writer_left(bundle) >= sizeof(uint32_t) + length_bytes(size) + size;
}

/* The datagram's `size` bytes must follow. */
static inline void bundle_write_head(struct writer *bundle, uint32_t route, size_t size)
{
	write_u32(bundle, route);
	write_length(bundle, size);
}

/* It has failed if the packet is no bundle. */
static inline struct reader bundle_open(struct bytes packet)
{
	struct reader bundle = reader_of(packet.data, packet.size);
	if (read_u8(&bundle) != DATAGRAM_BUNDLE || packet.size > BUNDLE_BYTES_MAX)
		bundle.failed = true;
	return bundle;
}

/* False at the end, and at a malformed datagram, which also fails the reader. */
static inline bool bundle_read(struct reader *bundle, struct routed_datagram *next)
{
	if (bundle->failed || !reader_left(bundle))
		return false;
	next->route = read_u32(bundle);
	next->datagram = read_sized(bundle);
	bundle->failed |=
		!next->route || !next->datagram.size || next->datagram.size > DATAGRAM_BYTES_MAX;
	return !bundle->failed;
}
