#include "rooms/lifecycle/create.h"

#include "rooms/failover/backfill.h"
#include "rooms/failover/checkpoints.h"
#include "rooms/lockstep/delay_line.h"
#include "rooms/lockstep/desyncs.h"
#include "rooms/lockstep/input_queue.h"
#include "rooms/lockstep/snapshots.h"
#include "rooms/messages/messages.h"
#include "rooms/room/engine_state.h"
#include "rooms/room/history_window.h"
#include "rooms/room/record_keys.h"
#include "rooms/room/replay_stream.h"
#include "rooms/room/results.h"
#include "rooms/room/roster.h"
#include "rooms/state/roster_snapshot.h"
#include "rooms/state/state_room.h"

/* Multiples of the golden ratio spread any number of phases evenly over a period. */
#define GOLDEN_RATIO_32 UINT32_C(0x9e3779b9)

enum { RELEASE_WAIT_US = 600 * US_PER_S };

/* Offsets in the room's pages. The log's are first, and the roster has the rest. */
struct layout {
	uint32_t log_pages_max, log_pages, page_count;
	size_t page_table, desyncs, delay_line, snapshots, roster;
};

static size_t reserve(size_t *end, size_t size)
{
	size_t offset = *end;
	*end = divide_up(offset + size, 64) * 64;
	return offset;
}

static struct layout lay_out(const struct room_settings *settings, unsigned seats,
			     size_t roster_bytes)
{
	unsigned actors = (unsigned)min(seats, seat_limits_of(settings).actors);
	struct layout layout = {
		.log_pages_max = (uint32_t)divide_up(settings->history_kb, LOG_PAGE_BYTES / 1024),
		.log_pages =
			(uint32_t)divide_up(room_reserved_log_kb(settings), LOG_PAGE_BYTES / 1024),
	};
	size_t end = (size_t)layout.log_pages * LOG_PAGE_BYTES;
	layout.page_table = reserve(&end, page_table_bytes(layout.log_pages_max));
	layout.desyncs = reserve(&end, desyncs_bytes(settings, actors));
	layout.delay_line = reserve(&end, delay_line_bytes(settings));
	layout.snapshots = reserve(&end, snapshots_bytes(settings, actors));
	layout.roster = reserve(&end, roster_bytes);
	layout.page_count = (uint32_t)divide_up(end, LOG_PAGE_BYTES);
	return layout;
}

static uint32_t *bucket_of(struct engine *engine, const uint8_t instance[INSTANCE_BYTES])
{
	uint32_t random_bits;
	memcpy(&random_bits, instance, sizeof random_bits);
	return &engine->buckets[random_bits & engine->bucket_mask];
}

struct room *room_find(struct engine *engine, const uint8_t instance[INSTANCE_BYTES])
{
	for (uint32_t link = *bucket_of(engine, instance); link;) {
		struct room *room = &engine->rooms[link - 1];
		if (memcmp(room->identity.instance, instance, INSTANCE_BYTES) == 0)
			return room;
		link = room->next_in_bucket;
	}
	return NULL;
}

/* A state room's frames neither count time nor carry a game, which these settings are about. */
static struct room_settings settings_in_force(struct room_settings settings)
{
	if (settings.mode == MODE_STATE) {
		settings.wait_ms = settings.spectator_delay_ms = 0;
		settings.hash_interval = settings.snapshot_kb = 0;
	}
	return settings;
}

static void apply_settings(struct room *room)
{
	const struct room_settings *settings = &room->settings;
	struct engine *engine = room->engine;
	uint32_t hz = settings->tick_hz;

	room->tick_hz = (uint8_t)hz;
	room->period_us = US_PER_S / hz;
	room->period_remainder = (uint8_t)(US_PER_S % hz);
	uint32_t phase = engine->rooms_created++ * GOLDEN_RATIO_32;
	room_set_timer(room, TIMER_TICK,
		       (engine->now_us / room->period_us + 1) * room->period_us +
			       ((uint64_t)phase * room->period_us >> 32));

	room->encrypted = settings->encrypt;
	room->is_state_room = settings->mode == MODE_STATE;
	room->waits = settings->wait_ms > 0;
	room->repeat_bytes = settings->repeat_bytes_per_s / hz / 2;
	room->away_after_ms = settings->away_after_ms + 2 * room->period_us / US_PER_MS;
	room->delays = settings->spectator_delay_ms > 0;

	uint32_t rate = room->is_state_room ? 0 : settings->input_bytes_per_s;
	room->credit_per_tick = (uint32_t)divide_up(rate, hz);
	room->credit_limit = (uint32_t)max(room->credit_per_tick, min(rate, INPUT_QUEUE_BYTES_MAX));
	room->frame_share = (uint16_t)min(FRAME_INPUT_BYTES_MAX / room_actor_capacity(room),
					  INPUT_QUEUE_BYTES_MAX);
}

static void init_features(struct room *room, const struct layout *layout, size_t roster_bytes)
{
	struct engine *engine = room->engine;
	uint8_t *memory = page_pool_at(&engine->history, room->first_page);
	struct page_table *table = (struct page_table *)(memory + layout->page_table);
	*table = (struct page_table){&engine->history, room->first_page,
				     .reserved_count = layout->log_pages};
	log_open(&room->log, &engine->host, table, layout->log_pages_max);
	roster_init(room, memory + layout->roster,
		    (size_t)layout->page_count * LOG_PAGE_BYTES - layout->roster, roster_bytes);
	desyncs_init(room, memory + layout->desyncs);
	delay_line_init(room, memory + layout->delay_line);
	snapshots_init(room, memory + layout->snapshots);

	for (uint16_t number = 0; number < room->seat_count; number++) {
		room->seats[number] = (struct seat){.room = room_index(room), .number = number};
		room->details[number] = (struct seat_detail){0};
	}
	checkpoints_init(room);
	record_keys_change(room);
	if (room_log_is_stored(&room->settings))
		replay_stream_start(room, 0);
}

enum engine_error room_create(struct engine *engine, const struct ipc_create *request,
			      size_t roster_bytes, uint32_t epoch, struct room **created)
{
	struct room_settings settings = settings_in_force(request->settings);
	uint16_t seats = (uint16_t)min((uint16_t)(request->seat_count + settings.spare_seats),
				       seat_limits_of(&settings).seats);
	struct layout layout = lay_out(&settings, seats, roster_bytes);
	uint32_t index, first_seat, first_page;
	if (!seats)
		return ENGINE_MALFORMED;
	if (!engine->free_rooms.free)
		return ENGINE_NO_ROOMS_LEFT;
	if (!extents_take(&engine->free_seats, seats, &first_seat))
		return ENGINE_NO_SEATS_LEFT;
	if (!extents_take(&engine->history.extents, layout.page_count, &first_page)) {
		extents_give_back(&engine->free_seats, first_seat, seats);
		return ENGINE_NO_HISTORY_LEFT;
	}
	extents_take(&engine->free_rooms, 1, &index);

	uint32_t *bucket = bucket_of(engine, request->identity.instance);
	struct room *room = *created = &engine->rooms[index];
	*room = (struct room){
		.engine = engine,
		.seats = &engine->seats[first_seat],
		.details = &engine->details[first_seat],
		.seat_count = seats,
		.first_spectator = seats,
		.first_page = first_page,
		.page_count = layout.page_count,
		.next_in_bucket = *bucket,
		.state = ROOM_WAITING,
		.snapshot_record = UINT32_MAX,
		.run.epoch = epoch,
		.run_began_us = engine->now_us,
		.timers = {[TIMER_EARLY_REPEATS] = NEVER,
			   [TIMER_FAN_OUT] = NEVER,
			   [TIMER_STATE_UPDATES] = NEVER},
		.lifecycle = {.start_by_us = NEVER,
			      .end_by_us = NEVER,
			      .empty_since_us = engine->now_us},
		.settings = settings,
		.identity = request->identity,
	};
	*bucket = index + 1;
	apply_settings(room);
	init_features(room, &layout, roster_bytes);
	engine->counters->rooms++;
	engine_update_gauges(engine);
	return ENGINE_OK;
}

void room_stop(struct room *room, enum room_state state)
{
	struct engine *engine = room->engine;
	tx_flush(engine);
	backfill_stop(room);
	log_close(&room->log, &engine->host);
	room_set_state(room, state);
	room->lifecycle.release_at_us = engine->now_us + RELEASE_WAIT_US;
	engine->counters->rooms--;
}

void room_destroy(struct room *room)
{
	struct engine *engine = room->engine;
	tx_flush(engine);
	for_each_seat (seat, room) {
		engine->counters->players -= seat->state == SEAT_CONNECTED;
		input_queue_discard(room, seat);
		window_close(room, &seat_detail(room, seat)->window);
		window_close(room, &seat_detail(room, seat)->join_window);
		*seat = (struct seat){0};
	}
	if (room->state < ROOM_CLOSED)
		room_stop(room, ROOM_CLOSED);

	messages_free(room);
	state_room_free(room);
	checkpoints_free(room);
	desyncs_free(room);
	results_free(room);
	roster_snapshot_free(room);
	roster_free(room);
	log_free(&room->log);

	uint32_t *link = bucket_of(engine, room->identity.instance);
	while (*link != room_index(room) + 1)
		link = &engine->rooms[*link - 1].next_in_bucket;
	*link = room->next_in_bucket;

	wheel_cancel(&engine->wheel, room_index(room));
	extents_give_back(&engine->free_seats, (uint32_t)(room->seats - engine->seats),
			  room->seat_count);
	extents_give_back(&engine->history.extents, room->first_page, room->page_count);
	extents_give_back(&engine->free_rooms, room_index(room), 1);
	engine_update_gauges(engine);
}
