/* The engine's own state, which only rooms/ sees. */
#pragma once

#include <sys/queue.h>

#include "rooms/base/extents.h"
#include "rooms/base/timer_wheel.h"
#include "rooms/room/room.h"
#include "rooms/room/tx.h"

enum { MAPPINGS_MAX = 20 };

/* When each kind of unauthenticated work is next allowed. */
struct rate_limits {
	uint64_t joins_us, stray_joins_us, pings_us;
};

struct mapping {
	void *start;
	size_t size;
	bool rarely_used; /* so it is address space, and mostly not memory */
};

struct engine {
	/* The time of the call in progress, in each unit that is needed. */
	uint64_t now_us;
	uint32_t now_ms;
	uint16_t stamp;
	struct core_counters *counters;
	struct seat *seats;
	struct seat_ciphers *ciphers;
	struct room *rooms;
	struct engine_host host;
	struct engine_config config;

	struct seat_detail *details;
	struct extents free_seats, free_rooms;
	struct page_pool history;
	struct cell_pool cells;
	uint32_t *buckets; /* rooms by instance: an index plus one */
	uint32_t bucket_mask;
	uint32_t rooms_created, windows_opened, state_room_count;

	struct ipc_owner owner;     /* for checkpoints; zeros until control has told it */
	struct takeover *takeovers; /* rooms that are asked for and not here */
	TAILQ_HEAD(takeover_queue, takeover) sweep_queue; /* those in use */
	uint64_t sweep_at_us;
	uint64_t summons_due_us; /* when all SUMMONS so far would have gone, at an even pace */
	struct extents free_scratch;
	uint8_t *scratch;

	uint64_t random_count;
	struct rate_limits limits;

	uint32_t control_generation; /* a SYNC raises it, which stops every replay stream */
	uint32_t sync_room;
	uint64_t sync_at_us;

	struct mapping mappings[MAPPINGS_MAX];
	unsigned mapping_count;

	struct tx_batch tx;
	struct wheel wheel;
	uint8_t *message;         /* REPORT_BYTES_MAX */
	uint8_t *checkpoint_body; /* HANDOVER_CHECKPOINT_BYTES_MAX */
};

static inline void engine_set_time(struct engine *engine, uint64_t now_us)
{
	engine->now_us = now_us;
	engine->now_ms = (uint32_t)(now_us / US_PER_MS);
	engine->stamp = stamp_of(now_us);
}

static inline void engine_drop(struct engine *engine, enum drop reason)
{
	engine->counters->drops[reason]++;
}

static inline struct seat_ciphers *seat_ciphers(const struct engine *engine,
						const struct seat *seat)
{
	return &engine->ciphers[seat - engine->seats];
}

static inline uint32_t room_index(const struct room *room)
{
	return (uint32_t)(room - room->engine->rooms);
}

static inline void prefetch_lines(const void *start, size_t size)
{
	for (size_t offset = 0; offset < size; offset += 64)
		prefetch_line((const char *)start + offset);
	/* Or GCC judges a function that only prefetches to have no effect, and drops its calls. */
	__asm__ volatile("");
}

/* At most 32 bytes. */
void engine_random(struct engine *engine, void *out, size_t size);

/*
 * Memory that few rooms need at any one time, so that none has to reserve it: for uploads,
 * disputes, results and checkpoints. NULL if too much is in use, in which case the work is done
 * later.
 */
void *scratch_alloc(struct engine *engine, size_t size);
void *scratch_alloc_zeroed(struct engine *engine, size_t size);
void scratch_free(struct engine *engine, void *memory, size_t size);

void engine_update_gauges(struct engine *engine);
