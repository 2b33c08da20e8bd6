/* What the engine and its host exchange: datagrams, chunks of memory, and the configuration. */
#pragma once

#include "protocol/address.h"
#include "protocol/counters.h"
#include "protocol/keys.h"

enum {
	RECEIVE_BATCH_MAX = 32,
	SEND_BATCH_MAX = 64,
	LOG_PAGE_BYTES = 4096,
	/* A room's newest pages live in the host's chunks; older ones in ordinary memory. */
	CHUNKS_PER_ROOM = 2,
	/* While more than this waits for control, violations and players' reports are dropped. */
	DROPPABLE_BACKLOG_BYTES_MAX = 2 * 1024 * 1024,
};

struct engine;

/* Into the second-level cache, which can wait for several times as many lines as the first. */
static inline void prefetch_line(const void *address)
{
	__builtin_prefetch(address, 0, 2);
}

struct peer {
	struct address address;
	uint8_t link[6]; /* the host's own note of the way back, such as a MAC address */
	uint32_t route;  /* which of a gateway's clients it is. The host gives 0. */
};

/* Tells peers apart, also those behind one gateway. It leads nowhere. */
static inline struct address peer_identity(const struct peer *peer)
{
	struct address identity = peer->address;
	for (unsigned i = 0; i < sizeof peer->route; i++)
		identity.ip[i] ^= (uint8_t)(peer->route >> 8 * i);
	return identity;
}

struct inbound {
	uint8_t *data; /* the UDP payload, which the engine may decrypt in place */
	size_t size;
	struct peer from;
};

/* LOG_PAGE_BYTES of the host's memory, 64-byte aligned, that it can send without copying. */
struct chunk {
	uint8_t *data;
	void *handle;
};

/* Sealed bytes. In a chunk they never change; elsewhere they last only until send() returns. */
struct slice {
	const uint8_t *data;
	void *chunk; /* its handle, or NULL */
	uint32_t size;
};

/* The part of a datagram that seats share. The second slice is mostly empty; the first never is. */
struct body {
	struct slice slices[2];
	uint32_t size;
	uint32_t users; /* datagrams of this batch that end in it, at least 1 */
};

enum { NO_BODY = UINT16_MAX };

struct outbound {
	struct peer to;
	const uint8_t *head;
	uint16_t head_size; /* FRAMES_HEAD_BYTES if there is a body */
	uint16_t body;      /* an index into the batch's bodies, or NO_BODY */
};

struct send_batch {
	unsigned datagram_count, body_count;
	struct outbound datagrams[SEND_BATCH_MAX];
	struct body bodies[SEND_BATCH_MAX];
};

struct engine_host {
	void *context;
	void (*send)(void *context, const struct send_batch *batch);
	/* Passes on one whole message. False if control is away or behind: the engine copes. */
	bool (*tell_control)(void *context, struct bytes head, struct bytes tail);
	/* The bytes that were told and that control has not taken. NULL if there is no queue. */
	size_t (*control_backlog)(void *context);
	/* Both NULL in a host that copies anyway. A chunk with NULL data means none is free. */
	struct chunk (*chunk_acquire)(void *context);
	void (*chunk_release)(void *context, void *handle);
};

struct engine_config {
	unsigned core;    /* for message headers */
	uint64_t boot_id; /* for pongs */
	uint32_t max_rooms, max_seats;
	uint32_t history_mb;
	bool prefault; /* touch all memory now, so that no tick waits for the kernel */
	struct fleet_keys keys;
	uint8_t entropy[KEY_BYTES];
	struct core_counters *counters; /* shared with the host, which counts packets and polls */
};
