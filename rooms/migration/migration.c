#include "rooms/migration/migration.h"

#include "rooms/failover/backfill.h"
#include "rooms/failover/checkpoints.h"
#include "rooms/lifecycle/create.h"
#include "rooms/migration/restore.h"
#include "rooms/room/engine_state.h"
#include "rooms/room/reports.h"

enum {
	/* The most that is sent with the checkpoint, for players who are a moment behind. */
	TAIL_PAGES = 4,
	FIRST_JOIN_WAIT_US = 5 * US_PER_S,
	/* The others are one hop behind the first, and their inputs should make the frame. */
	GATHER_US = 20 * US_PER_MS,
};

enum { TAIL_BYTES_MAX = HISTORY_BLOCK_HEAD_BYTES + TAIL_PAGES * LOG_PAGE_BYTES };

/* Handovers go through Redis, so they leave out what every seat is known to have. */
static uint32_t tail_start(const struct room *room)
{
	uint32_t first = room->head.fresh_record;
	if (!room->log.oldest_record && !room->log.newest_number)
		return 0;
	for_each_seat (seat, room)
		if (seat_is_reachable(seat))
			first = (uint32_t)min(first, seat->acked);
		else if (seat->state == SEAT_CONNECTED || seat->state == SEAT_AWAY)
			first = 0;
	return (uint32_t)max(first - (first > 0), log_newest_pages(&room->log, TAIL_PAGES));
}

static bool send_handover(struct room *room, uint32_t request, struct bytes body,
			  struct writer evidence)
{
	checkpoints_seal(room, body, &evidence);
	struct ipc_handover message = {.epoch = room->run.epoch};
	memcpy(message.instance, room->identity.instance, INSTANCE_BYTES);
	struct writer head = report_begin(room->engine, IPC_HANDOVER, request, BYTES_OF(message));
	write_u32(&head, (uint32_t)writer_size(&evidence));
	log_write_block(&room->log, tail_start(room), room->log.end_record, &evidence);
	return report_send(room->engine, &head, writer_bytes(&evidence));
}

enum engine_error migration_freeze(struct room *room, uint32_t request)
{
	struct engine *engine = room->engine;
	if (room->state >= ROOM_CLOSING)
		return ENGINE_WRONG_STATE;
	struct bytes body = checkpoints_describe(room, true);
	if (!body.size)
		return ENGINE_TOO_LARGE;
	size_t capacity = body.size + CHECKPOINT_OVERHEAD_BYTES_MAX + TAIL_BYTES_MAX;
	void *evidence = scratch_alloc(engine, capacity);
	if (!evidence)
		return ENGINE_NO_HISTORY_LEFT;
	if (send_handover(room, request, body, writer_of(evidence, capacity))) {
		room_set_freeze(room, FROZEN_LEAVING);
		room->migration.thaw_at_us = engine->now_us + FREEZE_US_MAX;
	}
	scratch_free(engine, evidence, capacity);
	room_wake_by(room, engine->now_us);
	return ENGINE_OK;
}

enum engine_error migration_thaw(struct room *room)
{
	if (room->state == ROOM_MOVED)
		return ENGINE_WRONG_STATE;
	room_set_freeze(room, THAWED);
	room_wake_by(room, room->engine->now_us);
	return ENGINE_OK;
}

uint64_t migration_poll(struct room *room)
{
	if (room->freeze && room->engine->now_us >= room->migration.thaw_at_us)
		room_set_freeze(room, THAWED);
	return room->freeze ? room->migration.thaw_at_us : NEVER;
}

enum engine_error migration_adopt(struct engine *engine, const struct ipc_handover *message,
				  struct bytes evidence, struct room **room)
{
	*room = room_find(engine, message->instance);
	if (evidence_is_too_new(evidence))
		return ENGINE_TOO_NEW;
	if (*room && (*room)->state != ROOM_MOVED && (*room)->run.epoch == message->epoch &&
	    !(*room)->freeze)
		return ENGINE_OK;
	/* A copy that nobody has joined is from a move that failed, and is out of date. */
	if (*room && (*room)->freeze == FROZEN_ARRIVING)
		room_destroy(*room);
	enum engine_error error = room_restore(
		engine, &(struct evidence){message->instance, message->epoch, evidence, NULL},
		room);
	if (!error) {
		backfill_stop(*room); /* control fetches the history from the node that had it */
		room_set_freeze(*room, FROZEN_ARRIVING);
		(*room)->migration.thaw_at_us = engine->now_us + FIRST_JOIN_WAIT_US;
	}
	return error;
}

void migration_note_join(struct room *room)
{
	if (room->freeze != FROZEN_ARRIVING)
		return;
	migration_thaw(room);
	room_set_timer(room, TIMER_TICK, room->engine->now_us + min(GATHER_US, room->period_us));
}

void migration_send_move(struct room *room, struct seat *seat)
{
	uint8_t buffer[sizeof(uint32_t) + sizeof(struct node_addresses)];
	struct writer body = writer_of(buffer, sizeof buffer);
	write_u32(&body, room->migration.next_epoch);
	node_addresses_write(&body, &room->migration.next_node);
	struct writer parts = notice_begin(room);
	write_part(&parts, PART_MOVE, buffer, writer_size(&body));
	notice_send(room, seat, &parts);
}

enum engine_error migration_finish(struct room *room, uint32_t epoch,
				   const struct node_addresses *node)
{
	if (epoch <= room->run.epoch || room->state == ROOM_CLOSED)
		return ENGINE_WRONG_STATE;
	if (epoch < room->migration.next_epoch ||
	    (epoch == room->migration.next_epoch && !node->count))
		return ENGINE_OK;
	room->migration.next_epoch = epoch;
	room->migration.next_node = *node;
	for_each_seat (seat, room) {
		if (seat->state != SEAT_CONNECTED)
			continue;
		/* It keeps its keys, so that it can be told again if this is lost. */
		migration_send_move(room, seat);
		seat->state = SEAT_AWAY;
		room->engine->counters->players--;
	}
	room_set_freeze(room, FROZEN_LEAVING);
	if (room->state != ROOM_MOVED)
		room_stop(room, ROOM_MOVED);
	return ENGINE_OK;
}
