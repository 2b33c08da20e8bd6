#include "rooms/room/reports.h"

#include "rooms/room/engine_state.h"
#include "rooms/room/roster.h"

struct writer report_begin(struct engine *engine, enum ipc_type type, uint32_t request,
			   struct bytes body)
{
	struct writer writer = writer_of(engine->message, REPORT_BYTES_MAX);
	ipc_begin(&writer, type, engine->config.core, request);
	write_bytes(&writer, body.data, body.size);
	return writer;
}

bool report_send(struct engine *engine, struct writer *head, struct bytes tail)
{
	assert(head->start == engine->message && !head->failed);
	uint32_t size = (uint32_t)(writer_size(head) + tail.size);
	memcpy(head->start + offsetof(struct ipc_header, size), &size, sizeof size);
	return engine->host.tell_control(engine->host.context, writer_bytes(head), tail);
}

void report_error(struct engine *engine, enum engine_error error, uint32_t request)
{
	struct ipc_error message = {error};
	struct writer writer = report_begin(engine, IPC_ERROR, request, BYTES_OF(message));
	report_send(engine, &writer, (struct bytes){0});
}

bool reports_are_backed_up(const struct engine *engine)
{
	/* Well short of the backlog at which commands wait and events are lost. */
	enum { BULK_BACKLOG_BYTES_MAX = 4 * 1024 * 1024 };
	const struct engine_host *host = &engine->host;
	return host->control_backlog &&
	       host->control_backlog(host->context) > BULK_BACKLOG_BYTES_MAX;
}

/* Players can provoke these at will, so they must leave the queue to everything else. */
static bool must_yield(const struct engine_host *host, enum event_kind kind)
{
	return (kind == EVENT_VIOLATION || kind == EVENT_REPORT) && host->control_backlog &&
	       host->control_backlog(host->context) > DROPPABLE_BACKLOG_BYTES_MAX;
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
	struct writer writer = report_begin(room->engine, IPC_EVENT, 0, BYTES_OF(event));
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
	struct writer writer = report_begin(room->engine, IPC_EVENT, 0, BYTES_OF(event));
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
	struct writer writer = report_begin(room->engine, IPC_DESYNC_LOG, 0, BYTES_OF(message));
	return report_send(room->engine, &writer, piece->data);
}
