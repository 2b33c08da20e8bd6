#include "rooms/room/reports.h"

#include "rooms/lockstep/desyncs.h"
#include "rooms/lockstep/snapshots.h"
#include "rooms/room/engine_state.h"
#include "rooms/room/results.h"
#include "rooms/room/roster.h"
#include "rooms/tick/catch_up.h"

enum {
	STREAM_LAG_US = 5 * US_PER_S,
	STREAM_BURST_PAGES = 8,
	SYNC_BURST_ROOMS = 16,
	RETRY_US = 20 * US_PER_MS,
	/* While control is away, thousands of rooms must not keep asking. */
	STREAM_RETRY_US = 500 * US_PER_MS,
};

_Static_assert(sizeof(struct ipc_header) + sizeof(struct ipc_room) +
			       SEATS_MAX * sizeof(struct seat_report) +
			       (size_t)STATE_ACTORS_MAX * RESULT_BYTES_MAX +
			       FORMER_HOLDERS_MAX * sizeof(struct result_holder) <=
		       REPORT_BYTES_MAX,
	       "any room's report fits");

struct writer report_begin(struct engine *engine, enum ipc_type type, uint32_t request)
{
	struct writer writer = writer_of(engine->message, REPORT_BYTES_MAX);
	ipc_begin(&writer, type, engine->config.core, request);
	return writer;
}

bool report_send(struct engine *engine, struct writer *head, struct bytes tail)
{
	uint32_t size = (uint32_t)(writer_size(head) + tail.size);
	memcpy(head->start + offsetof(struct ipc_header, size), &size, sizeof size);
	return engine->host.tell_control(engine->host.context, writer_bytes(head), tail);
}

void report_error(struct engine *engine, enum engine_error error, uint32_t request)
{
	struct writer writer = report_begin(engine, IPC_ERROR, request);
	write_bytes(&writer, &(struct ipc_error){error}, sizeof(struct ipc_error));
	report_send(engine, &writer, (struct bytes){0});
}

static void write_seat(struct writer *writer, const struct room *room, const struct seat *seat)
{
	const struct seat_detail *detail = seat_detail(room, seat);
	struct bytes result;
	struct seat_report report = {
		.expires_unix_s = detail->expires_unix_s,
		.generation = detail->generation,
		.quality = seat_quality(room, seat),
		.seat = seat->number,
		.role = detail->role,
		.state = seat->state,
		.reason = detail->reason,
		.ever_joined = detail->ever_joined,
		.has_result = results_find(room, seat, &result),
		.result_is_due = results_are_due_from(room, seat),
		.awaited = room->holding && seat->flags & SEAT_AWAITED,
		.desynced = (seat->flags & SEAT_DESYNCED) != 0,
	};
	report.result_size = (uint16_t)result.size;
	roster_name(room, seat, report.name);
	write_bytes(writer, &report, sizeof report);
	write_bytes(writer, result.data, result.size);
}

static struct writer begin_room(const struct room *room, unsigned seat_count,
				struct former_holders former, uint32_t request)
{
	const struct snapshot *snapshot = snapshots_newest(room);
	struct ipc_room message = {
		.identity = room->identity,
		.settings = room->settings,
		.frames = room->head.frame,
		.records = room->log.end_record,
		.oldest_frame = room_oldest_frame(room),
		.snapshot_frame = snapshot ? snapshot->frame : 0,
		.snapshot_size = snapshot ? snapshot->size : 0,
		.desyncs = desyncs_count(room),
		.state_kb = room->state_kb,
		.epoch = room->run.epoch,
		.first_frame_of_run = room->first_frame_of_run,
		.run = room->run.id,
		.standby = room->checkpoints.standby,
		.backfilling = room->backfill.active,
		.seats = room->seat_count,
		.seat_count = (uint16_t)seat_count,
		.former_count = former.count,
		.former_omitted = former.omitted,
		.held_ms = hold_elapsed_ms(room),
		.holding = room->holding,
		.state = room->state,
		.reason = room->end_reason,
	};
	struct writer writer = report_begin(room->engine, IPC_ROOM, request);
	write_bytes(&writer, &message, sizeof message);
	return writer;
}

bool report_room(const struct room *room, uint32_t request)
{
	struct former_holders former = room->state == ROOM_CLOSED ? results_former_holders(room)
								  : (struct former_holders){0};
	struct writer writer = begin_room(room, room_seats_used(room), former, request);
	for_each_seat (seat, room)
		if (seat->state != SEAT_FREE)
			write_seat(&writer, room, seat);
	for (unsigned i = 0; i < former.count; i++)
		write_bytes(&writer, &former.entries[i], sizeof former.entries[i]);
	return report_send(room->engine, &writer, (struct bytes){0});
}

void report_seat(const struct room *room, const struct seat *seat, uint32_t request)
{
	struct writer writer = begin_room(room, 1, (struct former_holders){0}, request);
	write_seat(&writer, room, seat);
	report_send(room->engine, &writer, (struct bytes){0});
}

/* Players can provoke these at will, so they must leave the queue to everything else. */
static bool must_yield(const struct engine_host *host, enum event_kind kind)
{
	return (kind == EVENT_VIOLATION || kind == EVENT_REPORT) && host->control_backlog &&
	       host->control_backlog(host->context) > PROVOKED_BACKLOG_BYTES_MAX;
}

bool report_event(struct room *room, struct ipc_event event, const uint16_t *seats,
		  struct bytes text)
{
	if (must_yield(&room->engine->host, event.kind)) {
		room->engine->counters->events_lost++;
		return false;
	}
	event.text_size = (uint16_t)text.size;
	memcpy(event.instance, room->identity.instance, INSTANCE_BYTES);
	memcpy(event.room, room->identity.name, sizeof event.room);
	event.serial = room->event_serial++;
	event.epoch = room->run.epoch;
	struct writer writer = report_begin(room->engine, IPC_EVENT, 0);
	write_bytes(&writer, &event, sizeof event);
	for (unsigned i = 0; i < event.seat_count; i++) {
		struct event_seat named = {.seat = seats[i]};
		roster_name(room, &room->seats[seats[i]], named.name);
		write_bytes(&writer, &named, sizeof named);
	}
	bool sent = report_send(room->engine, &writer, text);
	room->engine->counters->events_lost += !sent;
	return sent;
}

void report_room_event(struct room *room, enum event_kind kind)
{
	struct ipc_event event = {.kind = kind, .frame = room->head.frame};
	uint16_t absent[STATE_ACTORS_MAX] = {0};
	for_each_actor (seat, room)
		if (kind == EVENT_STARTED && !seat_detail(room, seat)->ever_joined)
			absent[event.seat_count++] = seat->number;
	report_event(room, event, absent, (struct bytes){0});
}

void report_seat_event(struct room *room, enum event_kind kind, const struct seat *seat)
{
	struct ipc_event event = {.kind = kind,
				  .frame = room->head.frame,
				  .reason = seat_detail(room, seat)->reason,
				  .seat_count = 1};
	report_event(room, event, &seat->number, (struct bytes){0});
}

void report_desync(struct room *room, const struct entry *desync_entry)
{
	struct ipc_event event = {
		.kind = EVENT_DESYNC, .frame = desync_entry->frame, .tie = desync_entry->tie};
	uint16_t odd[ACTORS_MAX] = {0};
	for (; event.seat_count < desync_entry->data.size; event.seat_count++)
		odd[event.seat_count] = desync_entry->data.data[event.seat_count];
	report_event(room, event, odd, (struct bytes){0});
}

bool report_result(const struct room *room, const struct result_holder *holder)
{
	struct ipc_event event = {.kind = EVENT_RESULT,
				  .epoch = room->run.epoch,
				  .seat_count = 1,
				  .text_size = holder->result_size,
				  .generation = holder->generation,
				  .role = holder->role,
				  .revision = holder->revision};
	struct event_seat named = {.seat = holder->seat};
	memcpy(event.instance, room->identity.instance, INSTANCE_BYTES);
	memcpy(event.room, room->identity.name, sizeof event.room);
	memcpy(named.name, holder->name, sizeof named.name);
	struct writer writer = report_begin(room->engine, IPC_EVENT, 0);
	write_bytes(&writer, &event, sizeof event);
	write_bytes(&writer, &named, sizeof named);
	return report_send(room->engine, &writer,
			   (struct bytes){holder->result, holder->result_size});
}

bool report_desync_log(const struct room *room, const struct seat *seat, const struct piece *piece)
{
	struct ipc_desync_log message = {.frame = piece->frame,
					 .offset = (uint32_t)piece->index * PIECE_BYTES,
					 .total_size = piece->total_size,
					 .seat = seat->number};
	memcpy(message.instance, room->identity.instance, INSTANCE_BYTES);
	struct writer writer = report_begin(room->engine, IPC_DESYNC_LOG, 0);
	write_bytes(&writer, &message, sizeof message);
	return report_send(room->engine, &writer, piece->data);
}

static bool stream_page(struct room *room)
{
	struct ipc_records message = {.first_record = room->streamed_record};
	struct bytes records;
	uint32_t end = log_rest_of_page(&room->log, room->streamed_record, &records);
	memcpy(message.instance, room->identity.instance, INSTANCE_BYTES);
	struct writer writer = report_begin(room->engine, IPC_RECORDS, 0);
	write_bytes(&writer, &message, sizeof message);
	if (!report_send(room->engine, &writer, records))
		return false;
	room->streamed_record = end;
	return true;
}

uint64_t report_records(struct room *room)
{
	uint64_t now_us = room->engine->now_us;
	if (room->control_generation != room->engine->control_generation || room->backfill.active)
		return NEVER;
	/* Whole pages make few messages; a slow room's part page follows before it gets stale. */
	bool flush = now_us >= room->flush_replay_at_us || room->state >= ROOM_CLOSING;
	uint32_t end = flush ? room->log.end_record : room->log.newest_first_record;
	room->streamed_record = (uint32_t)max(room->streamed_record, room->log.oldest_record);

	unsigned pages = 0;
	for (; room->streamed_record < end; pages++) {
		if (pages == STREAM_BURST_PAGES)
			return now_us + US_PER_MS;
		if (!stream_page(room))
			return now_us + STREAM_RETRY_US;
	}
	if (pages || flush)
		room->flush_replay_at_us = now_us + STREAM_LAG_US;
	return room->flush_replay_at_us;
}

void report_all_rooms(struct engine *engine)
{
	uint32_t room_count = engine->config.max_rooms;
	engine->sync_at_us = engine->now_us + RETRY_US;
	for (unsigned burst = 0; burst < SYNC_BURST_ROOMS; burst++) {
		engine->sync_room =
			bit_find(engine->free_rooms.taken, engine->sync_room, room_count, true);
		if (engine->sync_room == room_count) {
			struct writer writer = report_begin(engine, IPC_SYNCED, 0);
			if (report_send(engine, &writer, (struct bytes){0}))
				engine->sync_at_us = NEVER;
			return;
		}
		struct room *room = &engine->rooms[engine->sync_room];
		if (!results_publish(room) || !report_room(room, 0))
			return;
		engine->sync_room++;
	}
	engine->sync_at_us = engine->now_us + WHEEL_SLOT_US;
}
