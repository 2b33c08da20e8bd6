#include "rooms/room/results.h"

#include "rooms/room/engine_state.h"
#include "rooms/room/reports.h"
#include "rooms/room/roster.h"

enum {
	/* All later results of a holder share it, and only the last of them is published. */
	LAST_REVISION = RESULT_EVENTS_MAX,
	/* While control is away, thousands of rooms must not keep asking. */
	RETRY_US = 500 * US_PER_MS,
};

/* A seat's byte in CHECKPOINT_RESULTS. */
enum { SAVED_REVISION = 0x3f, SAVED_LEFT_EARLY = 0x40, SAVED_PUBLISHED = 0x80 };

struct result {
	uint32_t published_in; /* a control generation, since a new control may have lost it */
	uint16_t size;
	uint8_t revision; /* counts the holder's different results */
	bool left_early;  /* before the room's first result */
	uint8_t data[RESULT_BYTES_MAX];
};

struct results {
	bool any_reported;
	uint32_t changes;
	struct former_holders former;
	struct result seats[];
};

#define FORMER_BYTES (FORMER_HOLDERS_MAX * sizeof(struct result_holder))

static size_t table_bytes(const struct room *room)
{
	return sizeof(struct results) + room_actor_capacity(room) * sizeof(struct result);
}

static bool allocate_table(struct room *room)
{
	if (!room->results)
		room->results = scratch_alloc_zeroed(room->engine, table_bytes(room));
	return room->results != NULL;
}

static struct result *result_of(const struct room *room, const struct seat *seat)
{
	return room->results && !(seat->flags & SEAT_SPECTATING)
		       ? &room->results->seats[seat->number]
		       : NULL;
}

static bool any_reported(const struct room *room)
{
	return room->results && room->results->any_reported;
}

/* Whoever leaves a closing room is given the room's own reason. */
static bool left_before_end(const struct room *room, const struct seat *seat)
{
	return seat->state == SEAT_LEFT &&
	       seat_detail(room, seat)->reason != room->lifecycle.end_reason;
}

bool results_are_due_from(const struct room *room, const struct seat *seat)
{
	const struct seat_detail *detail = seat_detail(room, seat);
	if (seat->flags & SEAT_SPECTATING)
		return false;
	bool left_early = any_reported(room) ? room->results->seats[seat->number].left_early
					     : left_before_end(room, seat);
	if (detail->role == ROLE_AUTHORITY)
		return !left_early || detail->reason != REASON_KICKED;
	return detail->ever_joined && !left_early;
}

bool results_are_in(const struct room *room)
{
	if (!any_reported(room))
		return false;
	for_each_actor (seat, room)
		if (seat_is_held(seat) && !room->results->seats[seat->number].revision &&
		    results_are_due_from(room, seat))
			return false;
	return true;
}

static struct result_holder describe(const struct room *room, const struct seat *seat)
{
	const struct result *kept = result_of(room, seat);
	struct result_holder holder = {.generation = seat_detail(room, seat)->generation,
				       .seat = seat->number,
				       .role = seat_detail(room, seat)->role};
	roster_name(room, seat, holder.name);
	if (kept) {
		holder.published_in = kept->published_in;
		holder.revision = kept->revision;
		holder.result_size = kept->size;
		memcpy(holder.result, kept->data, kept->size);
	}
	return holder;
}

static bool publish_holder(const struct room *room, struct result_holder *holder)
{
	uint32_t generation = room->engine->control_generation;
	if (holder->revision && holder->published_in != generation && !report_result(room, holder))
		return false;
	holder->published_in = generation;
	return true;
}

static bool publish_seat(const struct room *room, const struct seat *seat, struct result *kept)
{
	if (!kept->revision || kept->published_in == room->engine->control_generation ||
	    (kept->revision == LAST_REVISION && seat_is_held(seat)))
		return true;
	struct result_holder holder = describe(room, seat);
	if (!publish_holder(room, &holder))
		return false;
	kept->published_in = holder.published_in;
	return true;
}

bool results_publish(struct room *room)
{
	struct results *results = room->results;
	if (!results || room->freeze == FROZEN_LEAVING)
		return true;
	for (unsigned i = 0; i < results->former.count; i++)
		if (!publish_holder(room, &results->former.entries[i]))
			return false;
	for_each_actor (seat, room)
		if (!publish_seat(room, seat, &results->seats[seat->number]))
			return false;
	return true;
}

uint64_t results_poll(struct room *room)
{
	return results_publish(room) ? NEVER : room->engine->now_us + RETRY_US;
}

static void store(struct room *room, struct result *kept, struct bytes result)
{
	if (!room->results->any_reported) {
		for_each_actor (seat, room)
			room->results->seats[seat->number].left_early = left_before_end(room, seat);
		room->results->any_reported = true;
	}
	room->results->changes++;
	kept->revision += kept->revision < LAST_REVISION;
	kept->published_in = 0;
	kept->size = (uint16_t)result.size;
	memcpy(kept->data, result.data, result.size);
}

bool results_keep(struct room *room, const struct seat *seat, struct bytes result)
{
	if (seat->flags & SEAT_SPECTATING || result.size > RESULT_BYTES_MAX)
		return true;
	if (!allocate_table(room))
		return false;
	struct result *kept = &room->results->seats[seat->number];
	if (kept->revision && kept->size == result.size &&
	    !memcmp(kept->data, result.data, result.size))
		return true;
	store(room, kept, result);
	if (room->settings.close_on_results)
		room_wake_by(room, room->engine->now_us);
	/* A holder who then goes is not there to send it again after a crash. */
	if (kept->revision < LAST_REVISION)
		room_request_checkpoint(room);
	if (!publish_seat(room, seat, kept))
		room_wake_by(room, room->engine->now_us + RETRY_US);
	return true;
}

bool results_find(const struct room *room, const struct seat *seat, struct bytes *result)
{
	const struct result *kept = result_of(room, seat);
	bool reported = kept && kept->revision;
	*result = reported ? (struct bytes){kept->data, kept->size} : (struct bytes){0};
	return reported;
}

uint32_t results_version(const struct room *room)
{
	return 1 + (room->results ? room->results->changes : 0);
}

/* A name has one entry, with the last result that it reported. */
static bool add_former(struct room *room, const struct result_holder *holder)
{
	if (!allocate_table(room))
		return false;
	struct former_holders *former = &room->results->former;
	if (!former->entries && !(former->entries = scratch_alloc(room->engine, FORMER_BYTES)))
		return false;
	unsigned index = 0;
	while (index < former->count && strcmp(former->entries[index].name, holder->name) != 0)
		index++;
	if (index == FORMER_HOLDERS_MAX)
		former->omitted++;
	else if (index == former->count)
		former->entries[former->count++] = *holder;
	else if (holder->revision)
		former->entries[index] = *holder;
	return true;
}

bool results_vacate(struct room *room, const struct seat *seat, enum role successor)
{
	struct result_holder holder = describe(room, seat);
	/* An authority's duty passes to an authority who takes its seat. */
	bool outlasts_seat =
		holder.role == ROLE_AUTHORITY ? successor != ROLE_AUTHORITY : any_reported(room);
	if (!holder.revision && !(outlasts_seat && results_are_due_from(room, seat)))
		return true;
	publish_holder(room, &holder);
	return add_former(room, &holder);
}

void results_forget(struct room *room, const struct seat *seat)
{
	struct result *kept = result_of(room, seat);
	if (kept)
		*kept = (struct result){0};
}

struct former_holders results_former_holders(const struct room *room)
{
	return room->results ? room->results->former : (struct former_holders){0};
}

bool results_restore(struct room *room, const struct seat *seat, struct bytes result)
{
	if (seat->flags & SEAT_SPECTATING || !allocate_table(room))
		return false;
	store(room, &room->results->seats[seat->number], result);
	return true;
}

/* A crash may have kept a published result from Redis, so only a handover vouches for one. */
void results_save(const struct room *room, struct writer *body, bool handover)
{
	const struct results *results = room->results;
	uint32_t generation = room->engine->control_generation;
	if (!results)
		return;
	write_part_head(body, CHECKPOINT_RESULTS, 1 + sizeof(uint32_t) + room->actor_end);
	write_u8(body, results->any_reported);
	write_u32(body, results->former.omitted);
	for_each_actor (seat, room) {
		const struct result *kept = &results->seats[seat->number];
		bool published = handover && kept->published_in == generation;
		write_u8(body, kept->revision | (kept->left_early ? SAVED_LEFT_EARLY : 0) |
				       (published ? SAVED_PUBLISHED : 0));
	}
	for (unsigned i = 0; i < results->former.count; i++) {
		struct result_holder holder = results->former.entries[i];
		holder.published_in = handover && holder.published_in == generation;
		checkpoint_write_former_holder(body, &holder);
	}
}

static bool load_table(struct room *room, struct reader *body)
{
	if (!allocate_table(room))
		return false;
	room->results->any_reported = read_u8(body);
	room->results->former.omitted = read_u32(body);
	for_each_actor (seat, room) {
		struct result *kept = &room->results->seats[seat->number];
		uint8_t saved = read_u8(body);
		kept->revision = (uint8_t)min(saved & SAVED_REVISION, LAST_REVISION);
		kept->left_early = saved & SAVED_LEFT_EARLY;
		kept->published_in = saved & SAVED_PUBLISHED ? room->engine->control_generation : 0;
	}
	return !body->failed;
}

bool results_load(struct room *room, struct part *part)
{
	struct result_holder holder;
	if (part->kind == CHECKPOINT_RESULTS)
		return load_table(room, &part->body);
	if (part->kind != CHECKPOINT_FORMER_HOLDER)
		return true;
	if (!checkpoint_read_former_holder(&holder, &part->body))
		return false;
	holder.published_in = holder.published_in ? room->engine->control_generation : 0;
	return add_former(room, &holder);
}

void results_free(struct room *room)
{
	if (room->results)
		scratch_free(room->engine, room->results->former.entries, FORMER_BYTES);
	scratch_free(room->engine, room->results, table_bytes(room));
}
