#include "tests/fuzz/node/engine.h"

#include "protocol/ticket.h"
#include "rooms/lifecycle/create.h"
#include "rooms/lifecycle/room_report.h"
#include "rooms/migration/restore.h"
#include "rooms/migration/takeover.h"
#include "rooms/room/engine_state.h"

#include "tests/fuzz/fuzz.h"

enum { ROOMS = 4, SEATS = 512, HISTORY_MB = 32, BURSTS_MAX = 100000, ADOPT_BYTES_MAX = 1 << 17 };

struct core_counters hosted_counters;

static struct engine *engine;

static struct room *room_at(uint32_t index)
{
	return bit_test(engine->free_rooms.taken, index) ? &engine->rooms[index] : NULL;
}

static void stop(void)
{
	players_free();
	for (uint32_t i = 0; i < ROOMS; i++)
		if (room_at(i))
			room_destroy(room_at(i));
	takeover_release_all(engine);
	REQUIRE(!hosted_counters.rooms && !hosted_counters.players);
	REQUIRE(engine->free_seats.free == engine->free_seats.count);
	REQUIRE(engine->history.extents.free == engine->history.extents.count);
	REQUIRE(engine->free_scratch.free == engine->free_scratch.count);
	engine_free(engine);
}

void hosted_restart(const struct fleet_keys *keys,
		    bool (*tell_control)(void *context, struct bytes head, struct bytes tail))
{
	struct engine_host host = {.send = players_deliver, .tell_control = tell_control};
	struct engine_config config = {.max_rooms = ROOMS,
				       .max_seats = SEATS,
				       .history_mb = HISTORY_MB,
				       .keys = *keys,
				       .counters = &hosted_counters};
	if (engine)
		stop();
	hosted_counters = (struct core_counters){0};
	engine = engine_new(&config, &host, node_now_us());
	REQUIRE(engine);
}

void hosted_command(struct bytes message)
{
	engine_command(engine, message, node_now_us());
}

void hosted_receive(struct inbound datagram)
{
	engine_receive(engine, &datagram, 1, node_now_us());
}

void hosted_work(void)
{
	for (unsigned bursts = 0; engine_advance(engine, node_now_us()); bursts++)
		REQUIRE(bursts < BURSTS_MAX);
}

bool hosted_write_ticket(uint16_t seat, char text[TICKET_TEXT_BYTES_MAX])
{
	const struct fleet_key *key = &engine->config.keys.keys[0];
	const struct room *room = room_at(0);
	if (!room || seat >= room->seat_count)
		return false;
	struct ticket ticket = {
		.pass = {.key_id = key->id,
			 .seat = seat,
			 .generation = room->details[seat].generation},
		.node_count = 1,
		.nodes = {address_from_ipv4((uint8_t[]){192, 0, 2, 1}, 7700)},
	};
	memcpy(ticket.pass.instance, room->identity.instance, INSTANCE_BYTES);
	seat_key_derive(ticket.seat_key, key, &ticket.pass);
	ticket_encode(&ticket, text);
	return true;
}

/* Moves the claim past the whole records at the front of `records`, and returns those. */
static struct bytes follow(struct claim *claim, struct bytes records)
{
	struct reader reader = reader_of(records.data, records.size);
	records.size = 0;
	for (struct record record; record_read(&reader, &record); claim->record++) {
		record_chain(claim->digest, claim->digest, record.whole);
		records.size += record.whole.size;
	}
	return records;
}

/* Returns the claim that the evidence backs. */
static struct claim write_evidence(struct writer *evidence, const struct remains *remains)
{
	static const uint8_t ZEROS[KEY_BYTES];
	static uint8_t buffer[ADOPT_BYTES_MAX];
	struct writer sealed = writer_of(buffer, sizeof buffer);
	struct checkpoint_head head = {
		.position = {.run.epoch = 1, .record = remains->first_record}};
	struct bytes before = follow(&head.position, remains->before);
	struct claim end = head.position;
	struct bytes after = follow(&end, remains->after);

	checkpoint_seal(&sealed, &head, &engine->config.keys.keys[0], ZEROS, remains->body);
	write_u32(evidence, (uint32_t)writer_size(&sealed));
	write_bytes(evidence, buffer, writer_size(&sealed));
	history_block_write_head(evidence, remains->first_record, ZEROS);
	write_bytes(evidence, before.data, before.size);
	write_bytes(evidence, after.data, after.size);
	return end;
}

/* As rooms/migration/takeover.c does, once a witness has sent it all. */
static void restore(const struct evidence *evidence)
{
	struct room *room;
	engine_set_time(engine, node_now_us());
	if (room_restore(engine, evidence, &room) != ENGINE_OK)
		return;
	room_schedule(room);
	report_room(room, 0);
}

void hosted_adopt(const struct remains *remains)
{
	static uint8_t buffer[ADOPT_BYTES_MAX];
	struct writer message = writer_of(buffer, sizeof buffer);
	struct ipc_handover head = {.epoch = 2};
	struct reader body = reader_of(remains->body.data, remains->body.size);
	struct part room;

	if (read_part(&body, &room))
		read_into(&room.body, head.instance, INSTANCE_BYTES);
	ipc_begin(&message, IPC_ADOPT, 0, 0);
	write_bytes(&message, &head, sizeof head);
	const uint8_t *start = message.at;
	struct claim end = write_evidence(&message, remains);
	struct bytes evidence = {start, (size_t)(message.at - start)};

	if (remains->after.size)
		restore(&(struct evidence){head.instance, head.epoch, evidence, &end});
	else
		hosted_command(ipc_finish(&message));
}
