/* The engine's memory, from start to stop, and the calls by which its host drives it. */
#include "rooms/engine.h"

#include <sodium.h>
#include <sys/mman.h>

#include "rooms/lifecycle/create.h"
#include "rooms/lifecycle/room_report.h"
#include "rooms/migration/migration.h"
#include "rooms/migration/takeover.h"
#include "rooms/rx/receive.h"
#include "rooms/tick/advance.h"

enum {
	PAGES_PER_MB = 1024 * 1024 / LOG_PAGE_BYTES,
	/* Beside one a seat, so that a small node still has room for bursts of large inputs. */
	SPARE_CELLS = 32768,
	SCRATCH_PAGES = 256 * PAGES_PER_MB,
};

/* What is rarely used is never touched in advance. */
enum backing { ON_DEMAND, HUGE_PAGES, RARELY_USED };

static void *map_zeroed(size_t size, enum backing backing, bool prefault)
{
	uint8_t *start = mmap(NULL, size, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | (prefault ? 0 : MAP_NORESERVE), -1, 0);
	if (start == MAP_FAILED)
		return NULL;
	/* Seats are visited at random, so with small pages each visit would also miss the TLB. */
	if (backing == HUGE_PAGES || prefault)
		madvise(start, size, MADV_HUGEPAGE);
	for (size_t offset = 0; prefault && offset < size; offset += LOG_PAGE_BYTES)
		start[offset] = 0;
	return start;
}

static void *allocate(struct engine *engine, size_t count, size_t size, enum backing backing)
{
	assert(engine->mapping_count < MAPPINGS_MAX);
	struct mapping *mapping = &engine->mappings[engine->mapping_count++];
	mapping->size = max(count * size, 1);
	mapping->rarely_used = backing == RARELY_USED;
	mapping->start = map_zeroed(mapping->size, backing,
				    engine->config.prefault && !mapping->rarely_used);
	return mapping->start;
}

static struct extents allocate_extents(struct engine *engine, uint32_t count)
{
	return (struct extents){
		.taken = allocate(engine, BIT_WORDS((size_t)count), sizeof(uint64_t), ON_DEMAND),
		.count = count,
		.free = count,
	};
}

static bool allocate_pools(struct engine *engine)
{
	uint32_t rooms = engine->config.max_rooms, seats = engine->config.max_seats;
	uint32_t pages = engine->config.history_mb * PAGES_PER_MB;
	while (engine->bucket_mask < rooms)
		engine->bucket_mask = engine->bucket_mask * 2 + 1;

	engine->seats = allocate(engine, seats, sizeof(struct seat), HUGE_PAGES);
	engine->ciphers = allocate(engine, seats, sizeof(struct seat_ciphers), HUGE_PAGES);
	engine->details = allocate(engine, seats, sizeof(struct seat_detail), ON_DEMAND);
	engine->rooms = allocate(engine, rooms, sizeof(struct room), HUGE_PAGES);
	engine->history.memory = allocate(engine, pages, LOG_PAGE_BYTES, ON_DEMAND);
	engine->buckets = allocate(engine, engine->bucket_mask + 1, sizeof(uint32_t), ON_DEMAND);
	engine->cells.free = seats + SPARE_CELLS;
	engine->cells.cells = allocate(engine, engine->cells.free, sizeof(struct cell), ON_DEMAND);
	engine->takeovers = allocate(engine, engine->bucket_mask + TAKEOVER_PROBES,
				     sizeof(struct takeover), RARELY_USED);
	engine->scratch = allocate(engine, SCRATCH_PAGES + rooms, LOG_PAGE_BYTES, RARELY_USED);
	engine->message = allocate(engine, 1, REPORT_BYTES_MAX, ON_DEMAND);
	engine->checkpoint_body = allocate(engine, 1, HANDOVER_CHECKPOINT_BYTES_MAX, RARELY_USED);
	engine->free_scratch = allocate_extents(engine, SCRATCH_PAGES + rooms);
	engine->free_seats = allocate_extents(engine, seats);
	engine->free_rooms = allocate_extents(engine, rooms);
	engine->history.extents = allocate_extents(engine, pages);
	wheel_init(&engine->wheel, allocate(engine, rooms, sizeof(struct timer), HUGE_PAGES),
		   engine->now_us);

	for (unsigned i = 0; i < engine->mapping_count; i++)
		if (!engine->mappings[i].start)
			return false;
	return true;
}

static void unmap_all(struct engine *engine)
{
	for (unsigned i = 0; i < engine->mapping_count; i++)
		if (engine->mappings[i].start)
			munmap(engine->mappings[i].start, engine->mappings[i].size);
	munmap(engine, sizeof *engine);
}

struct engine *engine_new(const struct engine_config *config, const struct engine_host *host,
			  uint64_t now_us)
{
	if (sodium_init() < 0 || config->max_seats > CONNECTIONS_MAX ||
	    config->max_rooms > CONNECTIONS_MAX || config->history_mb > INT32_MAX / PAGES_PER_MB)
		return NULL;
	struct engine *engine = map_zeroed(sizeof *engine, ON_DEMAND, config->prefault);
	if (!engine)
		return NULL;
	engine->config = *config;
	engine->host = *host;
	engine->counters = config->counters;
	engine->tx.batch_number = 1;
	engine->control_generation = 1;
	engine->sync_at_us = engine->sweep_at_us = NEVER;
	TAILQ_INIT(&engine->sweep_queue);
	engine_set_time(engine, now_us);
	if (!allocate_pools(engine)) {
		unmap_all(engine);
		return NULL;
	}
	engine_update_gauges(engine);
	return engine;
}

void engine_free(struct engine *engine)
{
	if (!engine)
		return;
	for (uint32_t i = 0; i < engine->config.max_rooms; i++)
		if (bit_test(engine->free_rooms.taken, i))
			room_destroy(&engine->rooms[i]);
	takeover_release_all(engine);
	unmap_all(engine);
}

void engine_shut_down(struct engine *engine, uint64_t now_us)
{
	engine_set_time(engine, now_us);
	for (uint32_t i = 0; i < engine->config.max_seats; i++) {
		struct seat *seat = &engine->seats[i];
		if (!bit_test(engine->free_seats.taken, i) || seat->state != SEAT_CONNECTED)
			continue;
		struct room *room = &engine->rooms[seat->room];
		if (room->has_standby)
			migration_send_move(room, seat);
		else
			seat_send_close(room, seat, REASON_SHUTDOWN);
	}
	tx_flush(engine);
}

void engine_set_keys(struct engine *engine, const struct fleet_keys *keys)
{
	engine->config.keys = *keys;
}

void engine_expect(const struct engine *engine, const struct inbound *datagram)
{
	if (datagram->size < UPLINK_BYTES_MIN)
		return;
	uint32_t connection = first_word(datagram) >> 8;
	if (connection < engine->config.max_seats) {
		prefetch_lines(&engine->seats[connection], sizeof(struct seat));
		prefetch_line(&engine->ciphers[connection]);
	}
}

void engine_receive(struct engine *engine, struct inbound *datagrams, unsigned count,
		    uint64_t now_us)
{
	assert(count <= RECEIVE_BATCH_MAX);
	engine_set_time(engine, now_us);
	receive_batch(engine, datagrams, count);
	tx_flush(engine);
}

bool engine_advance(struct engine *engine, uint64_t now_us)
{
	engine_set_time(engine, now_us);
	if (now_us >= engine->sweep_at_us)
		takeover_sweep(engine);
	bool syncing = now_us >= engine->sync_at_us;
	if (syncing)
		report_all_rooms(engine);
	return advance_rooms(engine) || syncing;
}

uint64_t engine_deadline(const struct engine *engine)
{
	return min(wheel_deadline(&engine->wheel), min(engine->sync_at_us, engine->sweep_at_us));
}
