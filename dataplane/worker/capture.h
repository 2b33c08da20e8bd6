/*
 * One capture, as the workers see it. It sits between the device and the engine, so it works on
 * every device, and makes up each datagram's IP and UDP headers again. It never waits.
 */
#pragma once

#include "dataplane/base/byte_ring.h"
#include "dataplane/net/header_template.h"
#include "protocol/capture.h"

enum { PEER_SLOTS = 4 * SEATS_MAX };

struct peer_slot {
	struct address address;
	bool used, in_room;
};

struct capture {
	/* From the main thread. */
	char room[NAME_BYTES_MAX + 1];
	struct netif netif;
	uint64_t hash_key;
	atomic_bool must_stop;

	_Atomic(const struct engine *) engine; /* the one that has the room */
	struct byte_ring items;

	/* For that engine's worker, and for the main thread once every worker has released it. */
	uint64_t skipped;
	struct room_location location;
	struct header_template headers;
	unsigned slots_used;
	struct peer_slot slots[PEER_SLOTS];
};

/* At each turn of a worker. False once that worker is done with it, and must release it. */
bool capture_poll(struct capture *capture, const struct engine *engine, unsigned core);

/* Before the engine, which decrypts in place. */
void capture_received(struct capture *capture, const struct engine *engine,
		      const struct inbound *datagrams, unsigned count);
void capture_sent(struct capture *capture, const struct engine *engine,
		  const struct send_batch *batch);
