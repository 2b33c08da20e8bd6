#include "control/fleet/directory.h"

#include "common/log.h"
#include "control/fleet/record.h"

enum {
	REVIEW_ROOMS = 1000,
	REVIEW_AGAIN_MS = 2000,
	/* Stale rooms go a window at a time, so that no heartbeat or request waits long. */
	IN_FLIGHT_MAX = 64,
};

struct registration {
	struct directory *directory;
	struct room_ref ref;
	bool of_orphan;
	uint64_t serial;
	directory_registered *registered;
	void *context;
};

static void mark_stale(struct directory *directory, struct local_room *room)
{
	if (!room->directory.stale.le_prev && room->state != ROOM_MOVED)
		LIST_INSERT_HEAD(&directory->stale, room, directory.stale);
}

void directory_forget(struct local_room *room)
{
	if (room->directory.stale.le_prev)
		LIST_REMOVE(room, directory.stale);
	room->directory.stale.le_prev = NULL;
}

static void send_stale(struct directory *directory);

/* A run after the first may have resumed from a checkpoint that lacks the newest tickets. */
static bool wants_journal(const struct local_room *room)
{
	return room->epoch > 1 && room->directory.state < REGISTERED;
}

static void take_standby(struct directory *directory, struct local_room *room,
			 const char *profile_text)
{
	json_t *profile = json_loads(profile_text, 0, NULL);
	unsigned cores = (unsigned)number_at(profile, "cores");
	struct ipc_room_node message = {0};

	room->directory.standby_state = cores ? STANDBY_READY : STANDBY_WANTED;
	if (cores) {
		/* By the instance, which is random: a dead node's rooms then spread over cores. */
		message.node = addresses_at(profile, room->identity.instance[0] % cores);
		memcpy(message.instance, room->identity.instance, INSTANCE_BYTES);
		format_into(room->directory.standby_name, sizeof room->directory.standby_name, "%s",
			    text_at(profile, "node"));
		room->directory.standby = message.node;
		dataplane_tell(directory->mirror->link, IPC_STANDBY, room->core, BYTES_OF(message));
	}
	json_decref(profile);
}

static void take_result(struct directory *directory, struct local_room *room,
			enum registration_result result, const redisReply *reply)
{
	json_t *record = json_loads(reply_text(reply, 1), 0, NULL);
	const char *journal = NULL;

	if (result == REGISTRATION_NAME_TAKEN && room->directory.state != REGISTERED_NAMELESS)
		log_warning("room %s is also open on another node, which keeps the name in Redis",
			    room->identity.name);
	if (result != REGISTRATION_SUPERSEDED) {
		journal = wants_journal(room) ? reply_text(reply, 3) : NULL;
		room->directory.state =
			result == REGISTRATION_NAME_TAKEN ? REGISTERED_NAMELESS : REGISTERED;
		room->directory.handover_deadline_ms = 0;
		take_standby(directory, room, reply_text(reply, 2));
	}
	directory->listener.answered(directory->listener.context, room, result, record, journal);
	json_decref(record);
}

static void on_registered(void *context, const redisReply *reply)
{
	struct registration *registration = context;
	struct directory *directory = registration->directory;
	struct local_room *room = room_of_ref(&registration->ref);
	enum registration_result result =
		room && reply ? SCRIPT_RESULT(reply, REGISTRATION_RESULTS) : REGISTRATION_UNKNOWN;

	directory->in_flight--;
	if (room && !reply)
		mark_stale(directory, room);
	else if (room)
		room->directory.serial = registration->serial;
	if (result != REGISTRATION_UNKNOWN && room->presence != PRESENCE_ORPHANED)
		take_result(directory, room, result, reply);
	if (registration->registered)
		registration->registered(registration->context, room, result);
	else if (result != REGISTRATION_UNKNOWN && registration->of_orphan)
		mirror_forget(directory->mirror, room);
	free(registration);
	if (reply)
		send_stale(directory);
}

void directory_register(struct directory *directory, struct local_room *room,
			directory_registered *registered, void *context)
{
	struct registration *registration = allocate_zeroed(sizeof *registration);
	*registration = (struct registration){directory,
					      room_ref_to(&directory->mirror->rooms, room),
					      room->presence == PRESENCE_ORPHANED,
					      session_next_serial(directory->redis),
					      registered,
					      context};
	directory_forget(room);
	directory->in_flight++;
	if (!directory->lease->held || room->state == ROOM_MOVED) {
		on_registered(registration, NULL);
		return;
	}
	char *record = json_into_text(record_json(directory->mirror, room));
	struct number_text deadline = number_to_text(room->directory.handover_deadline_ms);
	const char *right = room->directory.state == UNREGISTERED ? "" : "entitled";

	room->directory.review_ms = monotonic_ms() + REVIEW_AGAIN_MS;
	session_run(directory->redis, SCRIPT_register, NO_WORDS,
		    WORDS(record, room->directory.handover_deadline_ms ? deadline.text : right,
			  wants_journal(room) ? "journal" : ""),
		    on_registered, registration);
	free(record);
}

void directory_commit(struct directory *directory, struct local_room *room, uint64_t deadline_ms)
{
	room->directory.handover_deadline_ms = deadline_ms;
	if (deadline_ms) {
		directory_register(directory, room, NULL, NULL);
		return;
	}
	room->directory.state = UNREGISTERED_ENTITLED;
	mark_stale(directory, room);
	send_stale(directory);
}

void directory_unregister(struct directory *directory, const char *instance)
{
	session_run(directory->redis, SCRIPT_unregister, NO_WORDS, WORDS(instance), NULL, NULL);
}

void directory_cancel_reservation(struct directory *directory, const char *name)
{
	char *reservation = allocate_text("placing:%s", name);
	directory_unregister(directory, reservation);
	free(reservation);
}

static void on_page(void *context, const redisReply *reply)
{
	struct directory *directory = context;
	uint8_t instance[INSTANCE_BYTES];

	if (!reply || !reply->elements || !directory->mirror->complete)
		return;
	for (size_t i = 0; i < reply->elements; i++)
		if (!instance_from_text(instance, reply_text(reply, i)) ||
		    !rooms_find(&directory->mirror->rooms, instance))
			directory_unregister(directory, reply_text(reply, i));
	session_run(directory->redis, SCRIPT_registered, NO_WORDS,
		    WORDS(reply_text(reply, reply->elements - 1)), on_page, directory);
}

static void send_stale(struct directory *directory)
{
	if (!directory->mirror->complete)
		return;
	while (directory->lease->held && !LIST_EMPTY(&directory->stale) &&
	       directory->in_flight < IN_FLIGHT_MAX)
		directory_register(directory, LIST_FIRST(&directory->stale), NULL, NULL);
	directory->listing = directory->redis_was_empty && !LIST_EMPTY(&directory->stale);
	if (!directory->lease->held || !LIST_EMPTY(&directory->stale))
		return;
	directory->redis_was_empty = false;
	/* A room whose `closed` is still to be written again would be taken for a lost one. */
	if (directory->sweep_wanted && !directory->writes->waiting.first) {
		directory->sweep_wanted = false;
		session_run(directory->redis, SCRIPT_registered, NO_WORDS, WORDS(""), on_page,
			    directory);
	}
}

/* Those last registered after `serial`, and those that never were. */
static void mark_stale_since(struct directory *directory, uint64_t serial)
{
	for (struct local_room *room = LIST_FIRST(&directory->mirror->rooms.all); room;
	     room = LIST_NEXT(room, link))
		if (!room->directory.serial || room->directory.serial > serial)
			mark_stale(directory, room);
	directory->sweep_wanted = true;
}

void directory_rebuild(struct directory *directory)
{
	mark_stale_since(directory, 0);
	send_stale(directory);
}

static bool is_among(const char *name, const char *names)
{
	char framed[NAME_BYTES_MAX + 3];
	format_into(framed, sizeof framed, "\t%s\t", name);
	return strstr(names, framed) != NULL;
}

static void review_standbys(struct directory *directory, const struct heartbeat *heartbeat)
{
	uint64_t now = monotonic_ms();
	unsigned budget = directory->mirror->complete ? REVIEW_ROOMS : 0;

	for (struct local_room *room = LIST_FIRST(&directory->mirror->rooms.all); room && budget;
	     room = LIST_NEXT(room, link)) {
		if (room->state >= ROOM_CLOSING)
			continue;
		if (room->directory.standby_state == STANDBY_READY &&
		    is_among(room->directory.standby_name, heartbeat->unready)) {
			room->directory.standby_state = STANDBY_WANTED;
			room->directory.review_ms = 0;
		}
		/* With no node to choose from, the first to appear is tried at once. */
		if (!heartbeat->others_ready && room->directory.state == REGISTERED) {
			room->directory.review_ms = 0;
		} else if (now >= room->directory.review_ms &&
			   (room->directory.standby_state == STANDBY_WANTED ||
			    room->directory.state == REGISTERED_NAMELESS)) {
			budget -= !room->directory.stale.le_prev;
			mark_stale(directory, room);
		}
	}
}

void directory_review(struct directory *directory, const struct heartbeat *heartbeat)
{
	if (!heartbeat->continuous) {
		mark_stale_since(directory,
				 heartbeat->edits == directory->edits ? heartbeat->serial : 0);
		directory->edits = heartbeat->edits;
		directory->redis_was_empty |= heartbeat->is_new;
	}
	/* Just after a stall every node looks dead, and all rooms would get new standbys. */
	if (!lease_saw_stall(directory->lease))
		review_standbys(directory, heartbeat);
	send_stale(directory);
}
