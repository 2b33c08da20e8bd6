/* Opens every datagram to a seat, and fails on anything in it that the seat must not know. */
#include <stdio.h>

#include "protocol/datagram.h"
#include "rooms/lifecycle/create.h"
#include "rooms/room/engine_state.h"
#include "tests/sim/state/audit.h"
#include "tests/sim/state/game.h"

static void check_values(struct player *player, const struct model *model, uint8_t kind,
			 struct reader *updates)
{
	struct world *world = player->match->world;
	struct test_entity sent = test_entity_blank(model->schema, read_u32(updates), 0, 0);
	const struct test_entity *truth = entity_list_find(&model->entities, sent.id);
	if (kind == UPDATE_ENTER) {
		sent.owner = read_u16(updates);
		sent.flags = read_u8(updates);
	}
	uint32_t mask = test_entity_read(model->schema, &sent, updates);
	bool in_sight = truth && model_sees(model, player->seat, truth);
	uint32_t readable = truth ? model_readable(model, player->seat, truth) : 0;
	uint32_t told = kind == UPDATE_ENTER ? readable : mask;
	bool current = truth && !(test_entity_compare(model->schema, &sent, truth) & told);
	if (!in_sight || mask & ~readable || !current) {
		fprintf(stderr, "update %u to seat %u has mask %#x; it may read %#x\n", kind,
			player->seat, mask, readable);
		test_entity_print(model->schema, "sent", &sent);
		test_entity_print(model->schema, "model", truth);
	}
	CHECK(world, in_sight);
	CHECK(world, !(mask & ~readable));
	CHECK(world, current);
	CHECK(world,
	      kind != UPDATE_ENTER || (sent.owner == truth->owner && sent.flags == truth->flags));
	bool restores =
		player->seat == model->host || model->seats[player->seat].role == ROLE_AUTHORITY;
	uint8_t flags = kind == UPDATE_ENTER && reader_left(updates) ? read_u8(updates) : 0;
	CHECK(world, (flags & ENTER_NEW_OWNER) ==
			     (kind == UPDATE_ENTER && restores && truth->owner < MODEL_SEATS_MAX &&
			      model->seats[truth->owner].given_since_crash));
	game_of(player)->wire.properties |= mask;
}

static void check_state(struct player *player, struct model *model, struct reader *body)
{
	struct world *world = player->match->world;
	struct traffic *wire = &game_of(player)->wire;
	struct state_head head;
	read_into(body, &head, sizeof head);
	CHECK(world, head.host == model_named_host(model));
	model->term = head.term;
	wire->states++;
	wire->update_bytes += reader_left(body);
	for (struct part update; read_part(body, &update);) {
		CHECK(world, update.kind <= UPDATE_FAULT);
		if (update.kind == UPDATE_CHANGE || update.kind == UPDATE_ENTER)
			check_values(player, model, update.kind, &update.body);
		else
			read_bytes(&update.body,
				   sizeof(uint32_t) + (update.kind == UPDATE_FAULT ? 2 : 1));
		CHECK(world, !update.body.failed && !reader_left(&update.body));
		wire->updates[update.kind]++;
		audit_of(world)->updates_checked++;
	}
	CHECK(world, !body->failed);
}

static void check_notice(struct player *player, const struct node *node, const struct room *room,
			 struct bytes datagram)
{
	struct downlink_head head;
	uint8_t plain[PARTS_BYTES_MAX];
	size_t size = datagram.size - sizeof head - TAG_BYTES;
	memcpy(&head, datagram.data, sizeof head);
	memcpy(plain, datagram.data + sizeof head, size);
	if (room->settings.encrypt)
		cipher_apply(plain, size,
			     seat_ciphers(room->engine, &room->seats[player->seat])->down,
			     head.link.packet);
	game_of(player)->wire.canaries += memmem(plain, size, CANARY, strlen(CANARY)) != NULL;

	struct reader parts = reader_of(plain, size);
	for (struct part part; read_part(&parts, &part);)
		if (part.kind == PART_STATE)
			check_state(player, audit_model_on(node), &part.body);
	CHECK(node->world, !parts.failed);
}

void wire_check(struct world *world, const struct address *to, struct bytes datagram)
{
	struct player *player = world_player_at(world, to);
	const uint8_t *instance = player->match->description.identity.instance;
	struct traffic *wire = &game_of(player)->wire;
	wire->datagrams++;
	wire->bytes += datagram.size;
	wire->bare_canaries += memmem(datagram.data, datagram.size, CANARY, strlen(CANARY)) != NULL;
	if (datagram.data[0] != DATAGRAM_NOTICE)
		return;
	const struct room *room = room_find(world->sender->engine, instance);
	CHECK(world, room && tag_matches(room->seats[player->seat].down_key, datagram));
	check_notice(player, world->sender, room, datagram);
}
