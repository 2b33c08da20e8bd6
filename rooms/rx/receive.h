/* The way in: a batch of datagrams is sorted, authenticated together, and acted on. */
#pragma once

#include "rooms/room/engine_state.h"

enum { UPLINK_BYTES_MIN = PARTS_OFFSET + TAG_BYTES };

/* Its type is the low byte. In an UPLINK, the rest is the connection's id. */
static inline uint32_t first_word(const struct inbound *datagram)
{
	uint32_t word;
	memcpy(&word, datagram->data, sizeof word);
	return word;
}

void receive_batch(struct engine *engine, struct inbound *datagrams, unsigned count);

/* Control's decision comes in here too, since it can admit the JOINs that waited for it. */
void receive_takeover_decision(struct engine *engine, enum takeover_decision decision,
			       const struct ipc_room_node *message);
