#include "control/events.h"

#include <sodium.h>

#include "control/basics.h"
#include "control/dataplane.h"
#include "control/fleet/outbox.h"
#include "control/replay/desync.h"
#include "control/replay/recorder.h"
#include "control/report_json.h"

static const char REASON_LOST[] = "relay_lost";

/* The id is the same whenever, and by whichever control, the event is published. */
static json_t *event_begin(const struct node *node, const char *kind, const char *room,
			   const char *instance, const char *id_suffix)
{
	json_t *event = json_object();
	put_text(event, "event", kind);
	put_text(event, "room", room);
	put(event, "id", json_sprintf("%s:%s", instance, id_suffix));
	put_text(event, "instance", instance);
	put_text(event, "node", node->config.node.name);
	put_number(event, "unix_ms", unix_ms());
	return event;
}

static json_t *room_event_begin(const struct node *node, const char *kind, const struct room *room,
				const char *id_suffix)
{
	char instance[2 * INSTANCE_BYTES + 1];
	sodium_bin2hex(instance, sizeof instance, room->identity.instance, INSTANCE_BYTES);
	return event_begin(node, kind, room->identity.name, instance, id_suffix);
}

void events_room_created(struct node *node, const struct room *room)
{
	outbox_publish(node->outbox, room_event_begin(node, "created", room, "created"), NULL,
		       NULL);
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

void events_pass_on(struct node *node, struct room *room, const struct event_message *message,
		    struct reader seats)
{
	char serial[16];
	format_into(serial, sizeof serial, "%u", message->serial);
	json_t *event = room_event_begin(node, event_kind_name(message->kind), room, serial);
	put_number(event, "frame", message->frame);

	if (message->kind == EVENT_STARTED) {
		put_seat_list(event, "missing", "missing_seats", message->seat_count, seats);
	} else if (message->kind == EVENT_DESYNC) {
		put_seat_list(event, "players", "seats", message->seat_count, seats);
		put(event, "tie", json_boolean(message->tie));
		desync_store_event(node->replays, room, event);
	} else if (message->seat_count) {
		struct event_seat seat = read_seat(&seats);
		put_text(event, "player", seat.name);
		put_number(event, "seat", seat.seat);
	}
	if (message->kind == EVENT_LEFT)
		put_text(event, "reason", reason_name(message->reason));
	outbox_publish(node->outbox, event, NULL, NULL);
}

static void release(struct node *node, void *context)
{
	struct room *room = context;
	struct room_command command = room_command_for(&room->identity);
	dataplane_tell(node->dataplane, MESSAGE_RELEASE, room->core, BYTES_OF(command));
	rooms_remove(&node->rooms, room);
}

static void publish_closed(struct node *node, struct room *room)
{
	json_t *event = room->closed_event;
	put(event, "replay", recorder_json(room->recorder));
	recorder_free(room->recorder);
	room->recorder = NULL;
	room->closed_event = NULL;
	outbox_publish(node->outbox, event, release, room);
}

static json_t *begin_ending(struct node *node, struct room *room, const char *reason)
{
	room->ending = true;
	room->closed_event = room_event_begin(node, "closed", room, "closed");
	put_text(room->closed_event, "reason", reason);
	put_number(room->closed_event, "created_unix_ms", room->identity.created_unix_ms);
	return room->closed_event;
}

void events_room_closed(struct node *node, struct room *room, const struct report *report)
{
	if (room->ending)
		return;
	json_t *event = begin_ending(node, room, reason_name(report->room.reason));
	put_number(event, "frames", report->room.frames);
	put_number(event, "desyncs", report->room.desyncs);
	report_put_outcome(event, report);
	put(event, "seats", report_seats_json(report));
	if (room->recorder)
		recorder_finish(room->recorder, &report->room, publish_closed);
	else
		publish_closed(node, room);
}

void events_room_lost(struct node *node, struct room *room)
{
	if (!room->ending)
		begin_ending(node, room, REASON_LOST);
	if (room->closed_event)
		publish_closed(node, room);
}

void events_listed_room_lost(struct node *node, const json_t *summary)
{
	json_t *event = event_begin(node, "closed", text_at(summary, "room"),
				    text_at(summary, "instance"), "closed");
	put_text(event, "reason", REASON_LOST);
	put_number(event, "created_unix_ms", (uint64_t)number_at(summary, "created_unix_ms"));
	put(event, "replay", json_null());
	outbox_publish(node->outbox, event, NULL, NULL);
}
