#include "tests/bench/fleet/stand_in/players.h"

#include "rooms/failover/checkpoints.h"
#include "rooms/lifecycle/seats.h"
#include "rooms/lockstep/desyncs.h"
#include "rooms/migration/migration.h"
#include "rooms/room/engine_state.h"
#include "rooms/rx/internal.h"
#include "tests/bench/fleet/stand_in/game_input.h"

enum { PART_BYTES_MAX = 32 };

void players_join(struct room *room)
{
	migration_note_join(room);
	for_each_actor (seat, room) {
		if (!seat_is_held(seat) || seat_is_reachable(seat))
			continue;
		/* A player has no address. The way back to it is its connection's id. */
		uint32_t connection = (uint32_t)(seat - room->engine->seats);
		memcpy(seat->peer.link, &connection, sizeof connection);
		seat_connect(room, seat);
		seat->acked = seat->sent = room->head.record;
		seat->flags &= ~SEAT_BEHIND;
		seat_detail(room, seat)->first_frame = room->head.frame;
		checkpoints_note_connection(room, seat, room->run.epoch > 1);
	}
}

bool players_are_playing(const struct room *room)
{
	return room->state == ROOM_RUNNING && seat_is_reachable(&room->seats[0]) &&
	       room->head.frame > room->details[0].first_frame;
}

bool players_receive(struct players *players, const struct send_batch *batch)
{
	if (batch->datagrams[0].to.address.port)
		return false;
	assert(players->delivery_count + batch->datagram_count <= DELIVERIES_MAX);
	for (unsigned i = 0; i < batch->datagram_count; i++) {
		const struct outbound *datagram = &batch->datagrams[i];
		struct delivery *delivery = &players->deliveries[players->delivery_count++];
		memcpy(&delivery->connection, datagram->to.link, sizeof delivery->connection);
		delivery->frame_bytes =
			datagram->body == NO_BODY ? 0 : batch->bodies[datagram->body].size;
	}
	return true;
}

static void give_input(struct room *room, struct seat *seat)
{
	struct game_input input =
		game_input_of((uint32_t)(seat - room->engine->seats), room->head.frame);
	uint8_t buffer[PART_BYTES_MAX];
	struct writer part = writer_of(buffer, sizeof buffer);
	write_u16(&part, seat->next_input);
	write_part(&part, INPUT_NEXT, &input, sizeof input);
	inputs_receive(room->engine, seat, writer_bytes(&part));
}

static void give_state_hash(const struct room *room, struct seat *seat)
{
	uint8_t buffer[PART_BYTES_MAX];
	struct writer report = writer_of(buffer, sizeof buffer);
	write_u32(&report, room->head.frame - 1);
	write_u64(&report, room->head.frame);
	struct reader reader = reader_of(buffer, writer_size(&report));
	desyncs_stage(seat, &reader);
}

static void acknowledge_checkpoint(struct room *room, struct seat *seat)
{
	uint8_t buffer[PART_BYTES_MAX];
	struct writer part = writer_of(buffer, sizeof buffer);
	write_u32(&part, room->checkpoints.serial);
	write_u16(&part, (uint16_t)piece_count(room->checkpoints.size));
	struct reader reader = reader_of(buffer, writer_size(&part));
	checkpoints_note_held(room, seat, &reader);
}

static void answer_frame(struct players *players, struct room *room, struct seat *seat,
			 uint32_t frame_bytes)
{
	if (seat->number == 0) {
		players->log_bytes += frame_bytes;
		if (players->slow_tick_us)
			room_set_timer(room, TIMER_TICK,
				       room->engine->now_us + players->slow_tick_us);
	}
	/* A frame may come in several datagrams. */
	if (seat->acked == seat->sent)
		return;
	seat->acked = seat->sent;
	give_input(room, seat);
	give_state_hash(room, seat);
}

void players_answer(struct players *players, struct engine *engine)
{
	for (unsigned i = 0; i < players->delivery_count; i++) {
		struct delivery delivery = players->deliveries[i];
		struct seat *seat = &engine->seats[delivery.connection];
		if (!seat_is_reachable(seat))
			continue;
		struct room *room = &engine->rooms[seat->room];
		seat->heard_ms = seat->progress_ms = engine->now_ms;
		if (delivery.frame_bytes)
			answer_frame(players, room, seat, delivery.frame_bytes);
		else
			acknowledge_checkpoint(room, seat);
	}
	players->delivery_count = 0;
}
