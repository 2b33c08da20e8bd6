/* The match's life, its clock, and the network between its players and nodes. */
#include "tests/fuzz/match/match.h"

#include <sodium.h>

#include "tests/sim/random.h"

/* A datagram takes one turn to arrive. */
enum { TURN_US = 10 * US_PER_MS, TURNS_MAX = 600 };

static uint64_t nonce_random;

/* Clients' nonces must repeat, or a finding might not. */
static void fill_predictably(void *buffer, size_t size)
{
	for (uint8_t *byte = buffer; size--; byte++)
		*byte = (uint8_t)random_next(&nonce_random);
}

struct packet *packet_new(unsigned node, struct address client, struct bytes data)
{
	struct packet *packet = malloc(sizeof *packet + data.size);
	*packet = (struct packet){.node = node, .client = client, .size = data.size};
	memcpy(packet->data, data.data, data.size);
	return packet;
}

void match_carry(struct match *match, struct packet *packet, bool downwards)
{
	unsigned index = packet->client.ip[15];
	bool is_player = index < PLAYER_COUNT;
	if (!is_player)
		*(downwards ? &match->third_party_got : &match->third_party_sent) += packet->size;
	REQUIRE(match->third_party_got <= match->third_party_sent);
	if (packet->node >= NODE_COUNT ||
	    (is_player ? match->now_us < match->players[index].cut_until_us : downwards)) {
		free(packet);
		return;
	}
	struct packet **list = downwards ? &match->down : &match->up;
	packet->next = *list;
	*list = packet;
}

/* Empties a list, and gives its packets oldest first. */
static struct packet *take_all(struct packet **list)
{
	struct packet *oldest = NULL;
	for (struct packet *packet; (packet = *list); oldest = packet) {
		*list = packet->next;
		packet->next = oldest;
	}
	return oldest;
}

static void free_all(struct packet *list)
{
	for (struct packet *packet; (packet = list); free(packet))
		list = packet->next;
}

static void deliver_up(struct match *match)
{
	struct packet *all = take_all(&match->up), *batch[RECEIVE_BATCH_MAX];
	unsigned count = 0;
	for (struct packet *packet = all; packet; packet = packet->next) {
		const struct packet *next = packet->next;
		batch[count++] = packet;
		if (next && next->node == packet->node && !next->bogus && !packet->bogus &&
		    count < RECEIVE_BATCH_MAX)
			continue;
		node_receive(&match->nodes[packet->node], batch, count);
		count = 0;
	}
	free_all(all);
}

static void deliver_down(struct match *match)
{
	struct packet *all = take_all(&match->down);
	for (const struct packet *packet = all; packet; packet = packet->next)
		player_receive(&match->players[packet->client.ip[15]], packet);
	free_all(all);
}

/* Returns when the next turn has work. */
static uint64_t take_turn(struct match *match)
{
	uint64_t next_us = NEVER;
	deliver_down(match);
	deliver_up(match);
	for (struct node *node = match->nodes; node < match->nodes + NODE_COUNT; node++) {
		control_poll(node);
		node_advance(node);
		next_us = min(next_us, engine_deadline(node->engine));
	}
	for (struct player *player = match->players; player < match->players + PLAYER_COUNT;
	     player++) {
		if (!player->client)
			continue;
		player_pump(player);
		next_us = min(next_us, tickrelay_deadline(player->client));
	}
	return max(match->up || match->down ? 0 : next_us, match->now_us + TURN_US);
}

void match_wait(struct match *match, uint64_t duration_us)
{
	uint64_t end_us = match->now_us + duration_us;
	for (; match->turns_left && match->now_us < end_us; match->turns_left--)
		match->now_us = min(take_turn(match), end_us);
}

static void begin(struct match *match)
{
	static randombytes_implementation predictable = {.buf = fill_predictably};
	randombytes_set_implementation(&predictable);
	REQUIRE(sodium_init() >= 0);
	nonce_random = 0;

	/* The engine's 32-bit milliseconds wrap in mid-match. */
	match->now_us = ((UINT64_C(1) << 32) - 700) * US_PER_MS;
	match->turns_left = TURNS_MAX;
	match->keys = (struct fleet_keys){1, {fleet_key_from_secret((uint8_t[KEY_BYTES]){1})}};
	match->owner = &match->nodes[0];
	match->epoch = 1;
	for (unsigned i = 0; i < NODE_COUNT; i++) {
		match->nodes[i].match = match;
		node_boot(&match->nodes[i]);
	}
	for (unsigned i = 0; i < PLAYER_COUNT; i++) {
		match->players[i].match = match;
		match->players[i].address = address_from_ipv4((uint8_t[]){198, 18, 0, i}, 1000);
	}
	control_create_room(match);
}

static void end(struct match *match)
{
	for (unsigned i = 0; i < NODE_COUNT; i++)
		node_stop(&match->nodes[i]);
	for (unsigned i = 0; i < PLAYER_COUNT; i++) {
		tickrelay_session_free(match->players[i].session);
		tickrelay_free(match->players[i].client);
		for (unsigned subject = 0; subject < SUBJECT_END; subject++)
			free(match->players[i].samples[subject]);
	}
	free_all(match->up);
	free_all(match->down);
}

void match_play(const struct attack_surface *surface, struct bytes text)
{
	static struct script script;
	struct match match = {.surface = surface};
	script_read(&script, text);
	for (unsigned i = 0; i < script.count; i++)
		match.options |= script.steps[i].verb->option;

	begin(&match);
	for (const struct step *step = script.steps; step < script.steps + script.count; step++)
		if (step->verb->act)
			step->verb->act(&match.players[step->numbers[0] % PLAYER_COUNT], step);
	match_wait(&match, 10 * (uint64_t)TURN_US);
	end(&match);
}
