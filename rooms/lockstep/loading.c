#include "rooms/lockstep/loading.h"

#include "rooms/room/engine_state.h"
#include "rooms/room/roster.h"

enum { PART_HEAD_BYTES = 3, PRESENCE_BYTES = 1 + sizeof(uint32_t) };

_Static_assert(PART_HEAD_BYTES + ACTORS_MAX * PRESENCE_BYTES <= PARTS_BYTES_MAX &&
		       PART_HEAD_BYTES + ENTRY_BYTES_MAX <= PARTS_BYTES_MAX &&
		       (int)ACTORS_MAX < ROSTER_NONE,
	       "each answer fits a datagram, and each index a byte");

static enum seat_presence presence_of(const struct room *room, const struct seat *seat)
{
	if (seat->state == SEAT_CONNECTED)
		return seat_detail(room, seat)->game_is_loading ? SEAT_IS_LOADING : SEAT_IS_READY;
	if (seat->state == SEAT_RESERVED)
		return SEAT_IS_ABSENT;
	return seat->state == SEAT_AWAY ? SEAT_IS_AWAY : SEAT_IS_GONE;
}

static void send_presence(struct room *room, struct seat *seat, unsigned count)
{
	struct writer parts = notice_begin(room);
	write_part_head(&parts, PART_PRESENCE, (size_t)count * PRESENCE_BYTES);
	for_seats(actor, room, 0, count)
	{
		write_u8(&parts, presence_of(room, actor));
		write_u32(&parts, seat_detail(room, actor)->generation);
	}
	notice_send(room, seat, &parts);
}

static void send_entries(struct room *room, struct seat *seat, unsigned index, unsigned count)
{
	uint8_t buffer[PARTS_BYTES_MAX - PART_HEAD_BYTES];
	struct writer entries = writer_of(buffer, sizeof buffer);
	for (; index <= count; index++) {
		const struct seat *actor = index ? &room->seats[index - 1] : NULL;
		if (actor && !seat_is_held(actor))
			continue;
		struct bytes entry = roster_entry(room, actor);
		if (entry.size > writer_left(&entries))
			break;
		write_bytes(&entries, entry.data, entry.size);
	}
	struct writer parts = notice_begin(room);
	write_part(&parts, PART_ROSTER, buffer, writer_size(&entries));
	notice_send(room, seat, &parts);
}

void loading_tell_roster(struct room *room, struct seat *seat, unsigned first_index)
{
	if (room->is_state_room)
		return;
	/* A delayed spectator must learn nothing of the match's present. */
	bool is_delayed = seat->flags & SEAT_SPECTATING && room->delays && room->head.frame;
	unsigned count = is_delayed ? 0 : room->actor_end;
	send_presence(room, seat, count);
	if (first_index <= count)
		send_entries(room, seat, first_index, count);
}

void loading_finish(struct room *room, struct seat *seat)
{
	struct seat_detail *detail = seat_detail(room, seat);
	if (!detail->game_is_loading)
		return;
	detail->game_is_loading = false;
	room_wake_by(room, room->engine->now_us);
}
