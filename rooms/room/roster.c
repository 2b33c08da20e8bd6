#include "rooms/room/roster.h"

#include "rooms/room/engine_state.h"
#include "rooms/room/frame_writer.h"

/* A frame goes to every seat, so a larger room gathers its changes for longer. */
enum { GATHER_US_PER_SEAT = 250 };

static struct bytes entry_at(const struct room *room, uint32_t offset, struct entry *entry)
{
	const uint8_t *start = room->roster.entries + offset;
	struct reader reader = reader_of(start, room->roster.size - offset);
	entry_read(&reader, entry);
	return (struct bytes){start, (size_t)(reader.at - start)};
}

static struct bytes encoded_at(const struct room *room, uint32_t offset)
{
	struct entry entry;
	return entry_at(room, offset, &entry);
}

struct bytes roster_entry(const struct room *room, const struct seat *seat)
{
	return encoded_at(room, seat ? seat_detail(room, seat)->roster_offset : 0);
}

struct bytes roster_metadata(const struct room *room)
{
	struct entry start;
	entry_at(room, 0, &start);
	return start.data;
}

void roster_append(struct room *room, const struct entry *entry)
{
	struct roster *roster = &room->roster;
	struct writer writer =
		writer_of(roster->entries + roster->size, roster->capacity - roster->size);
	entry_write(&writer, entry);
	assert(!writer.failed);
	roster->size += writer_size(&writer);
}

void roster_remove(struct room *room, const struct seat *seat)
{
	uint32_t offset = seat_detail(room, seat)->roster_offset;
	size_t size = encoded_at(room, offset).size;
	room->roster.size -= size;
	memmove(room->roster.entries + offset, room->roster.entries + offset + size,
		room->roster.size - offset);
	for_each_seat (other, room)
		if (seat_detail(room, other)->roster_offset > offset)
			seat_detail(room, other)->roster_offset -= size;
}

void roster_init(struct room *room, uint8_t *memory, size_t capacity, size_t first_bytes)
{
	room->roster = (struct roster){.capacity = (uint32_t)capacity,
				       .first_bytes = (uint32_t)first_bytes};
	room->roster.entries = memory;
}

void roster_start(struct room *room, struct bytes metadata)
{
	uint8_t seed[SEED_BYTES];
	engine_random(room->engine, seed, sizeof seed);
	roster_append(room, &(struct entry){.kind = ENTRY_START,
					    .seed = {seed, sizeof seed},
					    .data = metadata});
}

void roster_name(const struct room *room, const struct seat *seat, char name[NAME_BYTES_MAX + 1])
{
	assert(seat->state != SEAT_FREE);
	struct entry entry;
	entry_at(room, seat_detail(room, seat)->roster_offset, &entry);
	memset(name, 0, NAME_BYTES_MAX + 1);
	memcpy(name, entry.name.data, entry.name.size);
}

/* FNV-1a. It only spares comparisons, so a collision costs little. */
static uint32_t hash_name(struct bytes name)
{
	uint32_t hash = UINT32_C(0x811c9dc5);
	for (size_t i = 0; i < name.size; i++)
		hash = (hash ^ name.data[i]) * UINT32_C(0x01000193);
	return hash;
}

struct seat *roster_find(struct room *room, const char *name)
{
	uint32_t hash = hash_name((struct bytes){(const uint8_t *)name, strlen(name)});
	for_each_seat (seat, room) {
		struct entry entry;
		if (seat_detail(room, seat)->name_hash != hash || seat->state == SEAT_FREE)
			continue;
		entry_at(room, seat_detail(room, seat)->roster_offset, &entry);
		if (entry.name.size == strlen(name) && !memcmp(entry.name.data, name, strlen(name)))
			return seat;
	}
	return NULL;
}

void roster_free(struct room *room)
{
	if (room->roster.in_scratch)
		scratch_free(room->engine, room->roster.entries, room->roster.capacity);
}

static bool grow(struct room *room)
{
	struct roster *roster = &room->roster;
	size_t capacity = 2 * (size_t)roster->capacity + ENTRY_BYTES_MAX;
	uint8_t *entries = scratch_alloc(room->engine, capacity);
	if (!entries)
		return false;
	memcpy(entries, roster->entries, roster->size);
	roster_free(room);
	roster->entries = entries;
	roster->capacity = (uint32_t)capacity;
	roster->in_scratch = true;
	return true;
}

bool roster_make_space(struct room *room, const struct seat *seat, const struct entry *entry)
{
	size_t freed = seat->state == SEAT_FREE ? 0 : roster_entry(room, seat).size;
	size_t needed =
		min(roster_entry_bytes(entry->name.size + entry->data.size), ENTRY_BYTES_MAX);
	size_t size = room->roster.size - freed + needed;
	return size <= ROSTER_BYTES_MAX && (size <= room->roster.capacity || grow(room));
}

void roster_add(struct room *room, struct seat *seat, const struct entry *entry)
{
	if (entry->role == ROLE_SPECTATOR)
		room->first_spectator = (uint16_t)min(room->first_spectator, seat->number);
	else
		room->actor_end = (uint16_t)max(room->actor_end, seat->number + 1);
	seat_detail(room, seat)->roster_offset = room->roster.size;
	seat_detail(room, seat)->name_hash = hash_name(entry->name);
	roster_append(room, entry);
}

static void log_change(struct frame_writer *frame, enum entry_kind kind, const struct seat *seat,
		       enum reason reason)
{
	frame_add(frame, &(struct entry){.kind = kind, .seat = seat->number, .reason = reason});
}

void roster_log_arrivals(struct room *room, struct frame_writer *frame)
{
	room->roster.log_at_us =
		room->engine->now_us + (uint64_t)room_seats_used(room) * GATHER_US_PER_SEAT;
	if (room->head.frame == 0)
		frame_add_encoded(frame, encoded_at(room, 0));
	for_each_actor (seat, room) {
		struct seat_detail *detail = seat_detail(room, seat);
		if (detail->unlogged_departure)
			log_change(frame, ENTRY_LEFT, seat, detail->unlogged_departure);
		detail->unlogged_departure = REASON_NONE;
		if (detail->logged_state == SEAT_FREE) {
			frame_add_encoded(frame, encoded_at(room, detail->roster_offset));
			detail->logged_state = SEAT_RESERVED;
		}
		bool first_time = detail->logged_state == SEAT_RESERVED && detail->ever_joined;
		if (first_time ||
		    (detail->logged_state == SEAT_AWAY && seat->state == SEAT_CONNECTED)) {
			log_change(frame, ENTRY_JOINED, seat, REASON_NONE);
			detail->logged_state = SEAT_CONNECTED;
		}
	}
}

void roster_log_departures(struct room *room, struct frame_writer *frame)
{
	for_each_actor (seat, room) {
		struct seat_detail *detail = seat_detail(room, seat);
		if (detail->logged_state == seat->state)
			continue;
		if (seat->state == SEAT_LEFT && seat_has_inputs(seat)) {
			room_add_pending(room, PENDING_ROSTER);
			continue;
		}
		log_change(frame, seat->state == SEAT_AWAY ? ENTRY_AWAY : ENTRY_LEFT, seat,
			   detail->reason);
		detail->logged_state = seat->state;
	}
}

void roster_describe(const struct room *room, struct writer *entries)
{
	struct bytes encoded = encoded_at(room, 0);
	write_bytes(entries, encoded.data, encoded.size);
	for_each_actor (seat, room) {
		const struct seat_detail *detail = seat_detail(room, seat);
		if (detail->logged_state == SEAT_LEFT || detail->logged_state == SEAT_FREE)
			continue;
		encoded = encoded_at(room, detail->roster_offset);
		write_bytes(entries, encoded.data, encoded.size);
		if (detail->logged_state != SEAT_RESERVED)
			entry_write(entries, &(struct entry){ENTRY_JOINED, .seat = seat->number});
		if (detail->logged_state == SEAT_AWAY)
			entry_write(entries, &(struct entry){ENTRY_AWAY, .seat = seat->number});
	}
}
