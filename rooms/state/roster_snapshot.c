#include "rooms/state/roster_snapshot.h"

#include "rooms/room/engine_state.h"
#include "rooms/room/roster.h"

struct roster_snapshot {
	struct snapshot snapshot;
	size_t scratch_bytes;
	uint8_t data[];
};

/* With one presence more than there are actors, which is space for a PAUSED entry. */
static size_t bytes_needed(const struct room *room)
{
	return sizeof(uint32_t) + room->roster.size +
	       ((size_t)room->actor_end + 1) * ROSTER_PRESENCE_BYTES_MAX;
}

bool roster_snapshot_is_shorter(const struct room *room)
{
	const struct log *log = &room->log;
	return log_bytes_between(log, log->oldest_record, log->end_record) >
	       bytes_needed(room) + LOG_PAGE_BYTES;
}

static struct roster_snapshot *make(struct room *room)
{
	size_t capacity = bytes_needed(room);
	struct roster_snapshot *made = scratch_alloc(room->engine, sizeof *made + capacity);
	if (!made)
		return NULL;
	struct writer entries =
		writer_of(made->data + sizeof(uint32_t), capacity - sizeof(uint32_t));
	roster_describe(room, &entries);
	if (room_log_is_paused(room))
		entry_write(&entries, &(struct entry){.kind = ENTRY_PAUSED});

	uint32_t entries_size = (uint32_t)writer_size(&entries);
	uint32_t size = sizeof entries_size + entries_size;
	memcpy(made->data, &entries_size, sizeof entries_size);
	made->snapshot = (struct snapshot){made->data, size, size, room->head.frame - 1};
	made->scratch_bytes = sizeof *made + capacity;
	return made;
}

/* Those who are still loading one that the log has left behind could never go on from it. */
static void drop_if_left_behind(struct room *room)
{
	if (room->roster_snapshot->snapshot.frame + 1 >= room_oldest_frame(room))
		return;
	for_each_seat (seat, room)
		if (seat_detail(room, seat)->loading)
			seat_abandon_catch_up(room, seat);
	roster_snapshot_free(room);
}

const struct snapshot *roster_snapshot_get(struct room *room)
{
	if (room->roster_snapshot)
		drop_if_left_behind(room);
	if (!room->roster_snapshot && room->head.frame)
		room->roster_snapshot = make(room);
	return room->roster_snapshot ? &room->roster_snapshot->snapshot : NULL;
}

void roster_snapshot_poll(struct room *room)
{
	if (!room->roster_snapshot)
		return;
	for_each_seat (seat, room)
		if (seat_detail(room, seat)->loading)
			return;
	roster_snapshot_free(room);
}

void roster_snapshot_free(struct room *room)
{
	if (room->roster_snapshot)
		scratch_free(room->engine, room->roster_snapshot,
			     room->roster_snapshot->scratch_bytes);
	room->roster_snapshot = NULL;
}
