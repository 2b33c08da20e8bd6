/* All of a room's work that is rarer than a tick. */
#include "rooms/tick/internal.h"

#include "rooms/failover/backfill.h"
#include "rooms/failover/checkpoints.h"
#include "rooms/lifecycle/lifecycle.h"
#include "rooms/lockstep/desyncs.h"
#include "rooms/lockstep/snapshots.h"
#include "rooms/messages/messages.h"
#include "rooms/migration/migration.h"
#include "rooms/room/engine_state.h"
#include "rooms/room/results.h"
#include "rooms/state/roster_snapshot.h"
#include "rooms/state/state_room.h"
#include "rooms/tick/catch_up.h"

/* A room rests a millisecond between its seats' housekeeping for each so many seats. */
enum { SEATS_PER_REST_MS = 256 };

/* These walk every seat and any seat may ask for them, so a large room spaces them out. */
static void do_seat_housekeeping(struct room *room)
{
	uint64_t now_us = room->engine->now_us;
	if (now_us < room->seat_housekeeping_at_us) {
		room_wake_by(room, room->seat_housekeeping_at_us);
		return;
	}
	room->seat_housekeeping_at_us =
		now_us + (uint64_t)(room->seat_count / SEATS_PER_REST_MS) * US_PER_MS;
	room_wake_by(room, lifecycle_poll(room));
	if (room->state == ROOM_CLOSED)
		return;
	room_wake_by(room, results_poll(room));
	room_wake_by(room, checkpoints_poll(room));
	roster_snapshot_poll(room);
	catch_up_poll(room);
}

void housekeeping_run(struct room *room)
{
	room_set_timer(room, TIMER_HOUSEKEEPING, NEVER);
	room_wake_by(room, migration_poll(room));
	do_seat_housekeeping(room);
	if (room->state == ROOM_CLOSED)
		return;
	if (room->state_room)
		room_wake_by(room, state_room_poll(room));
	room_wake_by(room, messages_poll(room));
	room_wake_by(room, desyncs_poll(room));
	room_wake_by(room, snapshots_poll(room));
	room_wake_by(room, backfill_poll(room));
}
