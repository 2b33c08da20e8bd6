#include "control/rooms/mirror.h"

#include "common/log.h"
#include "control/base/clock.h"
#include "control/fleet/directory.h"
#include "control/fleet/events.h"
#include "control/http/server.h"
#include "control/migration/drain.h"
#include "control/migration/source.h"
#include "control/migration/takeover.h"
#include "control/replay/desync.h"
#include "control/replay/recorder.h"
#include "control/replay/replays.h"
#include "control/rooms/link.h"

void mirror_forget(struct node *node, struct local_room *room)
{
	rooms_retire(&node->rooms, room);
	migration_free(room);
	recorder_free(room->recorder);
	rooms_remove(&node->rooms, room);
}

void mirror_release(struct node *node, struct local_room *room)
{
	struct room_command command = room_command_for(&room->identity);
	dataplane_tell(node->dataplane, IPC_RELEASE, room->core, BYTES_OF(command));
	mirror_forget(node, room);
}

static void on_hello(void *context, const struct ipc_hello *hello)
{
	struct node *node = context;
	node->hello = *hello;
	node->rooms_known = false;
	node->cores_syncing = hello->core_count;
	stats_reset(&node->stats, hello->core_count);
	drain_recall(node->drain);
	for (unsigned core = 0; core < hello->core_count; core++)
		dataplane_tell(node->dataplane, IPC_SYNC, core, (struct bytes){0});
}

static void set_state(struct node *node, struct local_room *room, enum room_state state)
{
	if (state == room->state || room->state == ROOM_MOVED)
		return;
	if (state == ROOM_MOVED) {
		migration_note_stopped(node, room);
		return;
	}
	room->state = state;
	if (state >= ROOM_CLOSING)
		rooms_retire(&node->rooms, room);
	directory_register(node, room, NULL, NULL);
}

/* Its players still hold the match, so Redis is told that any node may take it over. */
static void orphan(struct node *node, struct local_room *room)
{
	room->orphaned = true;
	room->state = ROOM_CLOSED;
	room->last_replay = recorder_json(room->recorder);
	rooms_retire(&node->rooms, room);
	migration_free(room);
	recorder_free(room->recorder);
	room->recorder = NULL;
}

/* Whatever the dataplane did not report went down with an earlier one. */
static void finish_sync(struct node *node)
{
	struct local_room *next;
	for (struct local_room *room = LIST_FIRST(&node->rooms.all); room; room = next) {
		next = LIST_NEXT(room, link);
		if (!room->unconfirmed || room->orphaned)
			continue;
		if (room->ending)
			events_hurry_closing(node, room);
		else if (room->state == ROOM_MOVED)
			mirror_forget(node, room);
		else
			orphan(node, room);
	}
	node->rooms_known = true;
	directory_rebuild(node);
}

static void on_away(void *context, bool stopped)
{
	struct node *node = context;
	if (node->stats.core_count) {
		stats_reset(&node->stats, 0);
		node->rooms_known = false;
		for (struct local_room *room = LIST_FIRST(&node->rooms.all); room;
		     room = LIST_NEXT(room, link)) {
			room->unconfirmed = true;
			recorder_suspend(room->recorder);
		}
	}
	if (stopped && !node->rooms_known)
		finish_sync(node);
}

/* A room that was created, handed over, taken over from its players, or there before control. */
static struct local_room *add_room(struct node *node, const struct room_report *report, bool asked)
{
	struct local_room *room = rooms_add(&node->rooms, report);
	bool found = !asked && node->cores_syncing;

	room->unconfirmed = found;
	room->established = !asked && !found;
	room->unamended = room->epoch > 1;
	if (room->state == ROOM_MOVED) {
		migration_note_stopped(node, room);
		return room;
	}
	if (!found && room->epoch > 1) {
		replays_set_aside(node->replays, &room->identity, room->epoch - 1);
	} else if (!found) {
		events_room_created(node, room);
	}
	if (report->room.settings.replay && node->config.replays.enabled)
		room->recorder = recorder_new(node, room);
	if (!asked && !found) /* whoever asked lists it, and so does the end of a sync */
		directory_register(node, room, NULL, NULL);
	return room;
}

static void on_report(void *context, const struct room_report *report, bool asked)
{
	struct node *node = context;
	struct local_room *room = rooms_find(&node->rooms, report->room.identity.instance);

	if (room && !room->ending && report->room.epoch > room->epoch &&
	    report->room.state != ROOM_MOVED) {
		mirror_forget(node, room);
		room = NULL;
	}
	if (!room && asked && !report_is_open(report))
		return;
	if (!room)
		room = add_room(node, report, asked);
	set_state(node, room, report->room.state);
	if (asked)
		return;
	if (room->unconfirmed)
		recorder_resume(room->recorder);
	room->unconfirmed = false;
	if (room->state == ROOM_CLOSED)
		events_room_closed(node, room, report);
}

static bool take_synced(struct node *node)
{
	if (!node->cores_syncing)
		return false;
	if (--node->cores_syncing == 0) {
		finish_sync(node);
		log_info("dataplane connected: %u cores, %u open rooms", node->hello.core_count,
			 node->rooms.open_count);
	}
	return true;
}

static bool take_event(struct node *node, struct reader body)
{
	struct ipc_event event;
	read_into(&body, &event, sizeof event);
	struct bytes seats = read_bytes(&body, event.seat_count * sizeof(struct event_seat));
	struct bytes text = read_bytes(&body, event.text_size);
	if (body.failed)
		return false;
	event.room[NAME_BYTES_MAX] = '\0';
	if (event.kind == EVENT_RESULT) {
		events_result(node, &event, reader_of(seats.data, seats.size), text);
		return true;
	}
	struct local_room *room = rooms_find(&node->rooms, event.instance);
	bool is_open = room && room->state < ROOM_CLOSING;
	if (is_open && event.kind == EVENT_PAUSED)
		set_state(node, room, ROOM_PAUSED);
	if (is_open && (event.kind == EVENT_STARTED || event.kind == EVENT_RESUMED))
		set_state(node, room, ROOM_RUNNING);
	events_pass_on(node, room, &event, reader_of(seats.data, seats.size), text);
	return true;
}

static bool take_records(struct node *node, struct reader body)
{
	struct ipc_records message;
	read_into(&body, &message, sizeof message);
	struct local_room *room = rooms_find(&node->rooms, message.instance);
	if (room)
		recorder_take(room->recorder, message.first_record, read_rest(&body));
	return !body.failed;
}

static bool take_desync_log(struct node *node, struct reader body)
{
	struct ipc_desync_log message;
	read_into(&body, &message, sizeof message);
	struct local_room *room = rooms_find(&node->rooms, message.instance);
	if (room)
		desync_store_log(node->replays, room, &message, read_rest(&body));
	return !body.failed;
}

static bool take_takeover_request(struct node *node, unsigned core, struct reader body)
{
	struct ipc_takeover_request request;
	read_into(&body, &request, sizeof request);
	if (!body.failed)
		takeover_decide(node, core, &request);
	return !body.failed;
}

static bool take_stats(struct node *node, struct reader body)
{
	if (!stats_take(&node->stats, body, monotonic_ms()))
		return false;
	http_answer_waiting(node->http);
	return true;
}

static bool on_message(void *context, const struct ipc_header *header, struct reader body)
{
	switch (header->type) {
	case IPC_STATS:
		return take_stats(context, body);
	case IPC_SYNCED:
		return take_synced(context);
	case IPC_EVENT:
		return take_event(context, body);
	case IPC_RECORDS:
		return take_records(context, body);
	case IPC_DESYNC_LOG:
		return take_desync_log(context, body);
	case IPC_TAKEOVER_REQUEST:
		return take_takeover_request(context, header->core, body);
	default:
		return true;
	}
}

bool mirror_start(struct node *node, struct error *error)
{
	struct dataplane_listener listener = {node, on_hello, on_report, on_message, on_away};
	node->dataplane = dataplane_new(node->loop, node->config.node.run_dir, &listener, error);
	return node->dataplane != NULL;
}
