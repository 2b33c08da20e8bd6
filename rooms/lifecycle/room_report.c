#include "rooms/lifecycle/room_report.h"

#include "rooms/lifecycle/seating.h"
#include "rooms/lockstep/desyncs.h"
#include "rooms/lockstep/hold.h"
#include "rooms/lockstep/snapshots.h"
#include "rooms/room/engine_state.h"
#include "rooms/room/reports.h"
#include "rooms/room/results.h"
#include "rooms/room/roster.h"

/* Ticks wait while a list is written, so one stops after the room in which it reaches its seats. */
enum { SYNC_BURST_ROOMS = 64, LIST_SEATS = 512, RETRY_US = 2 * US_PER_MS };

_Static_assert(sizeof(struct ipc_header) + sizeof(struct ipc_room) +
			       SEATS_MAX * sizeof(struct seat_report) +
			       (size_t)STATE_ACTORS_MAX * RESULT_BYTES_MAX +
			       FORMER_HOLDERS_MAX * sizeof(struct result_holder) +
			       METADATA_BYTES_MAX <=
		       REPORT_BYTES_MAX,
	       "any room's report fits");

static void write_seat(struct writer *writer, const struct room *room, const struct seat *seat)
{
	const struct seat_detail *detail = seat_detail(room, seat);
	struct bytes result;
	struct seat_report report = {
		.expires_unix_s = detail->expires_unix_s,
		.generation = detail->generation,
		.quality = seat_quality(room, seat),
		.recent_loss_up = (uint16_t)(__builtin_popcountll(~(seat->link.seen | 1)) *
					     (LOSS_ONE / REPLAY_WINDOW_PACKETS)),
		.recent_loss_down = seat->link.loss,
		.seat = seat->number,
		.role = detail->role,
		.state = seat->state,
		.reason = detail->reason,
		.ever_joined = detail->ever_joined,
		.has_result = results_find(room, seat, &result),
		.result_is_due = results_are_due_from(room, seat),
		.awaited = room_is_holding(room) && seat->flags & SEAT_AWAITED,
		.desynced = (seat->flags & SEAT_DESYNCED) != 0,
	};
	report.result_size = (uint16_t)result.size;
	roster_name(room, seat, report.name);
	write_bytes(writer, &report, sizeof report);
	write_bytes(writer, result.data, result.size);
}

static struct writer begin_room(const struct room *room, unsigned seat_count,
				struct former_holders former, enum reason ending, uint32_t request)
{
	const struct snapshot *snapshot = snapshots_newest(room);
	struct ipc_room message = {
		.identity = room->identity,
		.settings = room->settings,
		.frames = room->head.frame,
		.records = room->log.end_record,
		.oldest_record = room->log.oldest_record,
		.oldest_frame = room_oldest_frame(room),
		.bookmark = room->replay_stream.bookmark,
		.snapshot_frame = snapshot ? snapshot->frame : 0,
		.snapshot_size = snapshot ? snapshot->size : 0,
		.desyncs = desyncs_count(room),
		.state_kb = room->state_kb,
		.epoch = room->run.epoch,
		.standby = room->checkpoints.standby,
		.seats = room->seat_count,
		.free_seats = (uint16_t)seating_count_free(room),
		.seat_count = (uint16_t)seat_count,
		.former_count = former.count,
		.former_omitted = former.omitted,
		.held_ms = hold_elapsed_ms(room),
		.holding = room_is_holding(room),
		.state = room->state,
		.reason = ending,
	};
	return report_begin(room->engine, IPC_ROOM, request, BYTES_OF(message));
}

static bool room_has_ended(const struct room *room)
{
	return room->state == ROOM_CLOSING || room->state == ROOM_CLOSED;
}

static bool report_with_seats(const struct room *room, enum reason ending, uint32_t request)
{
	struct former_holders former =
		ending ? results_former_holders(room) : (struct former_holders){0};
	struct writer writer = begin_room(room, room_seats_used(room), former, ending, request);
	for_each_seat (seat, room)
		if (seat->state != SEAT_FREE)
			write_seat(&writer, room, seat);
	for (unsigned i = 0; i < former.count; i++)
		write_bytes(&writer, &former.entries[i], sizeof former.entries[i]);
	return report_send(room->engine, &writer, roster_metadata(room));
}

bool report_room(const struct room *room, uint32_t request)
{
	return report_with_seats(room, room->lifecycle.end_reason, request);
}

bool report_empty_room(const struct room *room)
{
	return report_with_seats(room, REASON_EVERYONE_LEFT, 0);
}

void report_seat(const struct room *room, const struct seat *seat, uint32_t request)
{
	struct writer writer = begin_room(room, 1, (struct former_holders){0},
					  room->lifecycle.end_reason, request);
	write_seat(&writer, room, seat);
	report_send(room->engine, &writer, roster_metadata(room));
}

void report_free_seats(const struct room *room)
{
	struct ipc_free_seats message = {.count = seating_count_free(room)};
	memcpy(message.instance, room->identity.instance, INSTANCE_BYTES);
	struct writer writer = report_begin(room->engine, IPC_FREE_SEATS, 0, BYTES_OF(message));
	report_send(room->engine, &writer, (struct bytes){0});
}

/* An open room's seats would be most of a sync's cost, and control does not keep them. */
static bool report_for_sync(const struct room *room)
{
	if (room_has_ended(room))
		return report_room(room, 0);
	struct writer writer = begin_room(room, 0, (struct former_holders){0}, REASON_NONE, 0);
	return report_send(room->engine, &writer, roster_metadata(room));
}

void report_all_rooms(struct engine *engine)
{
	uint32_t room_count = engine->config.max_rooms;
	engine->sync_at_us = engine->now_us + RETRY_US;
	if (reports_are_backed_up(engine))
		return;
	for (unsigned burst = 0; burst < SYNC_BURST_ROOMS; burst++) {
		engine->sync_room =
			bit_find(engine->free_rooms.taken, engine->sync_room, room_count, true);
		if (engine->sync_room == room_count) {
			struct writer writer =
				report_begin(engine, IPC_SYNCED, 0, (struct bytes){0});
			if (report_send(engine, &writer, (struct bytes){0}))
				engine->sync_at_us = NEVER;
			return;
		}
		struct room *room = &engine->rooms[engine->sync_room];
		if (!results_publish(room) || !report_for_sync(room))
			return;
		/* A second last word could cross control's RELEASE, and look like a new room. */
		room->lifecycle.final_report_sent |= room->state == ROOM_CLOSED;
		engine->sync_room++;
	}
	engine->sync_at_us = engine->now_us + WHEEL_SLOT_US;
}

static void list_seats(struct writer *writer, const struct room *room)
{
	for_each_seat (seat, room) {
		char name[NAME_BYTES_MAX + 1];
		if (seat->state == SEAT_FREE)
			continue;
		roster_name(room, seat, name);
		struct listed_seat listed = {.seat = seat->number,
					     .role = seat_detail(room, seat)->role,
					     .state = seat->state,
					     .name_size = (uint8_t)strlen(name)};
		memcpy(listed.instance, room->identity.instance, INSTANCE_BYTES);
		write_bytes(writer, &listed, sizeof listed);
		write_bytes(writer, name, listed.name_size);
	}
}

void report_seat_list(struct engine *engine, uint32_t first_room, uint32_t request)
{
	uint32_t room_count = engine->config.max_rooms,
		 next = (uint32_t)min(first_room, room_count);
	struct writer writer = report_begin(engine, IPC_SEAT_LIST, request, BYTES_OF(next));
	for (unsigned seats = 0;
	     (next = bit_find(engine->free_rooms.taken, next, room_count, true)) < room_count &&
	     seats < LIST_SEATS;
	     next++) {
		const struct room *room = &engine->rooms[next];
		seats += room->seat_count;
		if (room->state < ROOM_CLOSED)
			list_seats(&writer, room);
	}
	next = next < room_count ? next : 0;
	memcpy(writer.start + sizeof(struct ipc_header), &next, sizeof next);
	report_send(engine, &writer, (struct bytes){0});
}
