#include "control/rooms/mirror.h"

#include "common/log.h"
#include "control/rooms/commands.h"

static void notify(struct mirror *mirror, struct local_room *room, enum room_change change)
{
	mirror->listener.changed(mirror->listener.context, room, change);
}

struct node_addresses mirror_core_addresses(const struct mirror *mirror, unsigned core)
{
	struct node_addresses found = {.count = mirror->hello.address_count};
	for (unsigned i = 0; i < found.count; i++) {
		found.addresses[i] = mirror->hello.addresses[i];
		found.addresses[i].port += core;
	}
	return found;
}

void mirror_mark_moved(struct mirror *mirror, struct local_room *room)
{
	room->state = ROOM_MOVED;
	rooms_retire(&mirror->rooms, room);
}

void mirror_forget(struct mirror *mirror, struct local_room *room)
{
	rooms_retire(&mirror->rooms, room);
	notify(mirror, room, CHANGE_FORGOTTEN);
	rooms_remove(&mirror->rooms, room);
}

void mirror_release(struct mirror *mirror, struct local_room *room)
{
	struct room_command command = room_command_for(&room->identity);
	dataplane_tell(mirror->link, IPC_RELEASE, room->core, BYTES_OF(command));
	mirror_forget(mirror, room);
}

void mirror_tell_owner(const struct mirror *mirror, uint64_t now_unix_ms)
{
	struct ipc_owner owner;
	memset(&owner, 0, sizeof owner); /* the padding too, since it is sent */
	owner.unix_ms = now_unix_ms;
	owner.boot_id = mirror->hello.boot_id;
	memcpy(owner.node, mirror->config->node.name, sizeof owner.node);
	for (; owner.core < mirror->stats.core_count; owner.core++) {
		owner.addresses = mirror_core_addresses(mirror, owner.core);
		dataplane_tell(mirror->link, IPC_OWNER, owner.core, BYTES_OF(owner));
	}
}

static void on_hello(void *context, const struct ipc_hello *hello)
{
	struct mirror *mirror = context;
	mirror->hello = *hello;
	mirror->complete = false;
	mirror->cores_syncing = hello->core_count;
	stats_reset(&mirror->stats, hello->core_count);
	mirror->listener.connected(mirror->listener.context);
	for (unsigned core = 0; core < hello->core_count; core++)
		dataplane_tell(mirror->link, IPC_SYNC, core, (struct bytes){0});
}

static void set_state(struct mirror *mirror, struct local_room *room, enum room_state state)
{
	if (state == room->state || room->state == ROOM_MOVED || room->presence == PRESENCE_ENDING)
		return;
	room->state = state;
	if (state >= ROOM_CLOSING)
		rooms_retire(&mirror->rooms, room);
	notify(mirror, room, state == ROOM_MOVED ? CHANGE_MOVED : CHANGE_STATE);
}

static void set_free_seats(struct mirror *mirror, struct local_room *room, uint32_t count)
{
	if (count == room->free_seats || room->state >= ROOM_CLOSING)
		return;
	room->free_seats = count;
	notify(mirror, room, CHANGE_FREE_SEATS);
}

/* Whatever the dataplane did not report went down with an earlier one. */
static void finish_sync(struct mirror *mirror)
{
	struct local_room *next;
	for (struct local_room *room = LIST_FIRST(&mirror->rooms.all); room; room = next) {
		next = LIST_NEXT(room, link);
		if (room->reported_in == mirror->connection || room->presence == PRESENCE_ORPHANED)
			continue;
		if (room->presence == PRESENCE_ENDING) {
			notify(mirror, room, CHANGE_CUT_SHORT);
		} else if (room->state == ROOM_MOVED) {
			mirror_forget(mirror, room);
		} else {
			room->presence = PRESENCE_ORPHANED;
			room->state = ROOM_CLOSED;
			rooms_retire(&mirror->rooms, room);
			notify(mirror, room, CHANGE_ORPHANED);
		}
	}
	mirror->complete = true;
	mirror->listener.synced(mirror->listener.context);
}

static void on_away(void *context, bool stopped)
{
	struct mirror *mirror = context;
	if (mirror->stats.core_count) {
		stats_reset(&mirror->stats, 0);
		mirror->complete = false;
		mirror->connection++;
		for (struct local_room *room = LIST_FIRST(&mirror->rooms.all); room;
		     room = LIST_NEXT(room, link))
			notify(mirror, room, CHANGE_SUSPENDED);
	}
	if (stopped && !mirror->complete)
		finish_sync(mirror);
}

static struct local_room *add_room(struct mirror *mirror, const struct room_report *report,
				   bool asked)
{
	struct local_room *room = rooms_add(&mirror->rooms, report);
	enum room_origin unasked = mirror->cores_syncing ? ORIGIN_FOUND : ORIGIN_RESTORED;

	room->reported_in = mirror->connection;
	if (room->state == ROOM_MOVED)
		notify(mirror, room, CHANGE_MOVED);
	else
		mirror->listener.added(mirror->listener.context, room, report,
				       asked ? ORIGIN_ASKED : unasked);
	return room;
}

static struct local_room *on_report(void *context, const struct room_report *report, bool asked)
{
	struct mirror *mirror = context;
	struct local_room *room = rooms_find(&mirror->rooms, report->room.identity.instance);

	if (room && room->presence != PRESENCE_ENDING && report->room.epoch > room->epoch &&
	    report->room.state != ROOM_MOVED) {
		mirror_forget(mirror, room);
		room = NULL;
	}
	if (!room && asked && !report_is_open(report))
		return NULL;
	if (!room)
		room = add_room(mirror, report, asked);
	set_state(mirror, room, report->room.state);
	set_free_seats(mirror, room, report->room.free_seats);
	if (asked)
		return room;
	if (room->reported_in != mirror->connection)
		notify(mirror, room, CHANGE_RESUMED);
	room->reported_in = mirror->connection;
	if (room->state == ROOM_CLOSING || (room->state < ROOM_CLOSING && report->room.reason))
		mirror->listener.closing(mirror->listener.context, room, report);
	if (room->state == ROOM_CLOSED && room->presence == PRESENCE_LIVE) {
		room->presence = PRESENCE_ENDING;
		mirror->listener.closed(mirror->listener.context, room, report);
	}
	return room;
}

static bool take_synced(struct mirror *mirror)
{
	if (!mirror->cores_syncing)
		return false;
	if (--mirror->cores_syncing == 0) {
		finish_sync(mirror);
		log_info("dataplane connected: %u cores, %u open rooms", mirror->hello.core_count,
			 mirror->rooms.open_count);
	}
	return true;
}

static bool take_event(struct mirror *mirror, struct reader body)
{
	struct room_event event;
	read_into(&body, &event.head, sizeof event.head);
	struct bytes seats = read_bytes(&body, event.head.seat_count * sizeof(struct event_seat));
	event.text = read_bytes(&body, event.head.text_size);
	if (body.failed)
		return false;
	event.head.room[NAME_BYTES_MAX] = '\0';
	event.seats = reader_of(seats.data, seats.size);
	event.room = rooms_find(&mirror->rooms, event.head.instance);

	bool is_open = event.room && event.room->state < ROOM_CLOSING;
	if (is_open && event.head.kind == EVENT_PAUSED)
		set_state(mirror, event.room, ROOM_PAUSED);
	if (is_open && (event.head.kind == EVENT_STARTED || event.head.kind == EVENT_RESUMED))
		set_state(mirror, event.room, ROOM_RUNNING);
	mirror->listener.event(mirror->listener.context, &event);
	return true;
}

static bool take_free_seats(struct mirror *mirror, struct reader body)
{
	struct ipc_free_seats message;
	read_into(&body, &message, sizeof message);
	struct local_room *room = body.failed ? NULL : rooms_find(&mirror->rooms, message.instance);
	if (room)
		set_free_seats(mirror, room, message.count);
	return !body.failed;
}

static bool on_message(void *context, const struct ipc_header *header, struct reader body)
{
	struct mirror *mirror = context;
	if (header->type == IPC_SYNCED)
		return take_synced(mirror);
	if (header->type == IPC_EVENT)
		return take_event(mirror, body);
	if (header->type == IPC_FREE_SEATS)
		return take_free_seats(mirror, body);
	if (header->type == IPC_STATS && !stats_take(&mirror->stats, body, monotonic_ms()))
		return false;
	return mirror->listener.message(mirror->listener.context, header, body);
}

bool mirror_start(struct mirror *mirror, struct event_base *loop, struct error *error)
{
	struct dataplane_listener listener = {mirror, on_hello, on_report, on_message, on_away};
	mirror->link = dataplane_new(loop, mirror->config->node.run_dir, &listener, error);
	return mirror->link != NULL;
}
