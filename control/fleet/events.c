#include "control/fleet/events.h"

#include <assert.h>
#include <sodium.h>

#include "control/fleet/outcome.h"
#include "control/fleet/record.h"
#include "control/replay/desync.h"
#include "control/replay/recorder.h"
#include "control/rooms/report_json.h"
#include "protocol/state.h"

/* The id is the same whenever, and by whichever control, the event is published. */
static json_t *event_begin(const struct events *events, const char *kind, const char *room,
			   struct instance_text instance, uint32_t epoch, const char *id_suffix)
{
	json_t *event = json_object();
	put_text(event, "event", kind);
	put_text(event, "room", room);
	put(event, "id", json_sprintf("%s:%s", instance.text, id_suffix));
	put_text(event, "instance", instance.text);
	put_text(event, "node", events->node_name);
	put_number(event, "epoch", epoch);
	put_number(event, "unix_ms", unix_ms());
	return event;
}

static json_t *room_event_begin(const struct events *events, const char *kind,
				const struct local_room *room, const char *id_suffix)
{
	return event_begin(events, kind, room->identity.name,
			   instance_to_text(room->identity.instance), room->epoch, id_suffix);
}

void events_room_created(struct events *events, const struct local_room *room)
{
	write_queue_add_event(events->queue, room_event_begin(events, "created", room, "created"),
			      QUEUE_ORDINARY, NULL);
}

void events_room_moved(struct events *events, const struct local_room *room, const char *from,
		       const char *cause)
{
	char suffix[24];
	format_into(suffix, sizeof suffix, "%u.moved", room->epoch);
	json_t *event = room_event_begin(events, "moved", room, suffix);
	put_text(event, "from", from);
	put_text(event, "cause", cause);
	write_queue_add_event(events->queue, event, QUEUE_ORDINARY, NULL);
}

static struct event_seat read_seat(struct reader *seats)
{
	struct event_seat seat;
	read_into(seats, &seat, sizeof seat);
	seat.name[NAME_BYTES_MAX] = '\0';
	return seat;
}

static void put_seat_list(json_t *event, const char *names_key, const char *seats_key,
			  unsigned count, struct reader seats)
{
	json_t *names = json_array(), *numbers = json_array();
	for (unsigned i = 0; i < count; i++) {
		struct event_seat seat = read_seat(&seats);
		json_array_append_new(names, json_string(seat.name));
		json_array_append_new(numbers, json_integer(seat.seat));
	}
	put(event, names_key, names);
	put(event, seats_key, numbers);
}

/* Both are null if no seat is left to read. */
static void put_seat(json_t *event, const char *name_key, const char *seat_key,
		     struct reader *seats)
{
	struct event_seat seat = read_seat(seats);
	put_text(event, name_key, seats->failed ? NULL : seat.name);
	put(event, seat_key, seats->failed ? json_null() : json_integer(seat.seat));
}

/* False if the event is of another kind. */
static bool put_provoked(json_t *event, const struct ipc_event *message, struct reader seats,
			 struct bytes text)
{
	if (message->kind == EVENT_HELD) {
		put_seat_list(event, "players", "seats", message->seat_count, seats);
		put_number(event, "held_ms", message->held_ms);
		return true;
	}
	if (message->kind != EVENT_HOST && message->kind != EVENT_VIOLATION &&
	    message->kind != EVENT_REPORT)
		return false;
	put_seat(event, "player", "seat", &seats);
	if (message->kind == EVENT_VIOLATION) {
		put_text(event, "fault", fault_name(message->fault));
		put_number(event, "entity", message->entity);
		put(event, "property", text.size ? opaque_to_json(text) : json_null());
		put_number(event, "count", message->count);
	} else if (message->kind == EVENT_REPORT) {
		put_seat(event, "reported", "reported_seat", &seats);
		put(event, "text", untrusted_to_json(text));
	}
	return true;
}

static void publish_result(struct events *events, const struct ipc_event *message,
			   struct reader seats, struct bytes result)
{
	/* A crash can take the revision back, so the id also depends on the result itself. */
	uint8_t digest[crypto_generichash_BYTES_MIN];
	char digest_text[2 * sizeof(uint64_t) + 1], suffix[64];
	crypto_generichash(digest, sizeof digest, result.data, result.size, NULL, 0);
	sodium_bin2hex(digest_text, sizeof digest_text, digest, sizeof(uint64_t));
	struct event_seat seat = read_seat(&seats);
	format_into(suffix, sizeof suffix, "result.%u.%u.%u.%s", seat.seat, message->generation,
		    message->revision, digest_text);

	json_t *event = event_begin(events, event_kind_name(message->kind), message->room,
				    instance_to_text(message->instance), message->epoch, suffix);
	put_text(event, "player", seat.name);
	put_number(event, "seat", seat.seat);
	put_text(event, "role", role_name(message->role));
	put(event, "result", opaque_to_json(result));
	write_queue_add_event(events->queue, event, QUEUE_ESSENTIAL, NULL);
}

void events_pass_on(struct events *events, struct room_event *reported)
{
	const struct ipc_event *message = &reported->head;
	struct reader seats = reported->seats;
	if (message->kind == EVENT_RESULT) {
		publish_result(events, message, seats, reported->text);
		return;
	}
	char serial[24];
	format_into(serial, sizeof serial, "%u.%u", message->epoch, message->serial);
	json_t *event = event_begin(events, event_kind_name(message->kind), message->room,
				    instance_to_text(message->instance), message->epoch, serial);
	put_number(event, "frame", message->frame);

	if (put_provoked(event, message, seats, reported->text)) {
		write_queue_add_event(events->queue, event, QUEUE_PROVOKED, NULL);
		return;
	}
	if (message->kind == EVENT_STARTED) {
		put_seat_list(event, "missing", "missing_seats", message->seat_count, seats);
	} else if (message->kind == EVENT_DESYNC) {
		put_seat_list(event, "players", "seats", message->seat_count, seats);
		put(event, "tie", json_boolean(message->tie));
		if (reported->room)
			desync_store_event(events->replays, reported->room, event);
		else
			put(event, "logs", json_null());
	} else if (message->seat_count) {
		put_seat(event, "player", "seat", &seats);
	}
	if (message->kind == EVENT_LEFT)
		put_text(event, "reason", reason_name(message->reason));
	write_queue_add_event(events->queue, event, QUEUE_ORDINARY, NULL);
}

static void publish_closed(void *context, struct local_room *room)
{
	struct events *events = context;
	json_t *event = room->closed_event;
	put(event, "replay", recorder_json(room->replay.recorder));
	recorder_stop(room);
	room->closed_event = NULL;
	write_queue_add_event(events->queue, event, QUEUE_ESSENTIAL, room);
}

static json_t *closed_event(const struct events *events, const struct local_room *room,
			    const struct room_report *report)
{
	json_t *event = room_event_begin(events, "closed", room, "closed");
	put_text(event, "reason", reason_name(report->room.reason));
	put_number(event, "created_unix_ms", room->identity.created_unix_ms);
	put_number(event, "frames", report->room.frames);
	put_number(event, "desyncs", report->room.desyncs);
	outcome_put(event, report);
	put(event, "never_joined", report_never_joined_json(report));
	put(event, "seats", report_seats_json(report));
	return event;
}

void events_room_closing(struct events *events, struct local_room *room,
			 const struct room_report *report)
{
	json_t *event = closed_event(events, room, report);
	put(event, "replay", recorder_json(room->replay.recorder));
	put(event, "cut_short", json_true());
	directory_hold_ending(events->directory, room, event);
}

void events_room_closed(struct events *events, struct local_room *room,
			const struct room_report *report)
{
	assert(room->presence == PRESENCE_ENDING && !room->closed_event);
	room->closed_event = closed_event(events, room, report);
	if (!room->replay.recorder) {
		publish_closed(events, room);
		return;
	}
	events_room_closing(events, room, report); /* since the disk may take seconds */
	recorder_finish(room->replay.recorder, &report->room, publish_closed, events);
}

void events_hurry_closing(struct events *events, struct local_room *room)
{
	if (room->closed_event)
		publish_closed(events, room);
}
