/*
 * One capture, as the poll cores see it. It sits between the device and the engine, so it works on
 * every device, and makes up each datagram's IP and UDP headers again. It never waits.
 */
#pragma once

#include "dataplane/base/byte_ring.h"
#include "dataplane/net/header_template.h"
#include "protocol/capture.h"
#include "rooms/engine.h"

enum { PEER_SLOTS = 4 * SEATS_MAX };

struct peer_slot {
	struct address address;
	bool used, in_room;
};

struct sniffer {
	/* From the main thread. */
	char room[NAME_BYTES_MAX + 1];
	struct station station;
	uint64_t hash_key;
	atomic_bool must_stop;

	_Atomic(const struct engine *) engine; /* the one that has the room */
	struct byte_ring items;

	/* For that engine's core, and for the main thread once every core has let go. */
	uint64_t skipped;
	struct room_location location;
	struct envelope_template envelope;
	unsigned slots_used;
	struct peer_slot slots[PEER_SLOTS];
};

/* At each turn of a core. False when the core has no more to do with it, and is to let go. */
bool sniffer_attend(struct sniffer *sniffer, const struct engine *engine, unsigned core);

/* Before the engine, which decrypts in place. */
void sniffer_received(struct sniffer *sniffer, const struct engine *engine,
		      const struct inbound *datagrams, unsigned count);
void sniffer_sent(struct sniffer *sniffer, const struct engine *engine,
		  const struct send_batch *batch);
