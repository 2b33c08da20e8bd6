#include "tests/bench/load_generator.h"

#include <stdlib.h>

#include "tests/bench/medium.h"

enum { WITNESS_POLL_US = 1000, HISTORY_KB = 32, PREFETCH_AHEAD = 8 };

struct for_puppet {
	uint32_t due_us; /* its low bits */
	uint32_t player;
	struct tidings tidings;
};

struct for_witness {
	uint32_t due_us;
	struct witness *witness;
	size_t size;
	uint8_t datagram[DATAGRAM_BYTES_MAX];
};

/* A fixed sequence, so that runs differ only by their keys. */
static uint32_t random_below(struct crowd *crowd, uint32_t limit)
{
	crowd->random = crowd->random * 6364136223846793005U + 1442695040888963407U;
	return (uint32_t)((crowd->random >> 32) * limit >> 32);
}

static bool is_lost(struct crowd *crowd)
{
	uint32_t percent = crowd->workload.loss_percent;
	return percent && random_below(crowd, 100) < percent;
}

struct room_settings crowd_room_settings(const struct workload *workload)
{
	if (workload_is_state(workload))
		return world_settings(workload);
	uint32_t seat_bytes_per_s = (workload->input_bytes + 5) * workload->tick_hz;
	struct room_settings settings = room_settings_default();
	settings.tick_hz = workload->tick_hz;
	settings.encrypt = workload->encrypt;
	settings.history_kb = max(HISTORY_KB, 2 * workload->seats * seat_bytes_per_s / 1024);
	settings.input_bytes_per_s = max(settings.input_bytes_per_s, 2 * seat_bytes_per_s);
	return settings;
}

const struct ticket *crowd_create_room(struct rig *rig, unsigned core,
				       const struct workload *workload)
{
	static struct ticket tickets[STATE_PLAYERS_MAX];
	struct room_settings settings = crowd_room_settings(workload);
	struct schema schema =
		workload_is_state(workload) ? world_schema(workload) : (struct schema){0};
	rig_create_room(rig, core, &settings, &schema, workload->seats, tickets);
	return tickets;
}

static void open_room(struct crowd *crowd, struct rig *rig, uint32_t first_player)
{
	const struct ticket *ticket = crowd_create_room(rig, crowd->core, &crowd->workload);
	uint32_t end = first_player + crowd->workload.seats;
	for (uint32_t player = first_player; player < end; player++, ticket++) {
		puppet_init(&crowd->secrets[player], ticket);
		if (crowd_is_witness(crowd, player)) {
			crowd->puppets[player].replaced = true;
			witness_open(&crowd->witnesses[crowd->witness_count++], player, ticket);
		}
	}
}

/* All players of a lockstep room get the same, so one witness speaks for it. */
static uint32_t players_per_witness(const struct workload *workload)
{
	uint32_t alike = workload_is_state(workload) ? 1 : workload->seats;
	return alike * divide_up(workload->rooms * workload->seats / alike, WITNESSES_MAX);
}

void crowd_open(struct crowd *crowd, struct rig *rig, unsigned core,
		const struct workload *workload)
{
	uint32_t size = workload->rooms * workload->seats;
	*crowd = (struct crowd){
		.workload = *workload,
		.core = core,
		.size = size,
		.puppets = calloc(size, sizeof *crowd->puppets),
		.secrets = calloc(size, sizeof *crowd->secrets),
		.order = calloc(size, sizeof *crowd->order),
		.players_per_witness = players_per_witness(workload),
		.to_puppets.item_bytes = sizeof(struct for_puppet),
		.to_witnesses.item_bytes = sizeof(struct for_witness),
		.answering.item_bytes = sizeof(uint32_t),
		.now_us = rig->now_us,
		.began_us = rig->now_us,
	};
	REQUIRE(crowd->puppets && crowd->secrets && crowd->order);
	for (uint32_t player = 0; player < size; player++) {
		uint32_t place = random_below(crowd, player + 1);
		crowd->order[player] = crowd->order[place];
		crowd->order[place] = player;
	}
	for (uint32_t player = 0; player < size; player += workload->seats)
		open_room(crowd, rig, player);
}

void crowd_close(struct crowd *crowd)
{
	for (uint32_t i = 0; i < crowd->witness_count; i++)
		tickrelay_free(crowd->witnesses[i].client);
	free(crowd->puppets);
	free(crowd->secrets);
	free(crowd->order);
	free(crowd->to_puppets.items);
	free(crowd->to_witnesses.items);
	free(crowd->answering.items);
}

static void send_up(struct crowd *crowd, struct traffic *traffic, uint32_t player,
		    struct bytes datagram)
{
	traffic->datagrams_up++;
	traffic->bytes_up += datagram.size;
	if (!is_lost(crowd))
		medium_send(crowd->core, player, datagram);
}

static void let_puppet_speak(struct crowd *crowd, uint32_t player, enum occasion occasion)
{
	uint8_t datagram[DATAGRAM_BYTES_MAX];
	size_t size = puppet_transmit(&crowd->puppets[player], &crowd->secrets[player],
				      &crowd->workload, occasion, datagram, crowd->now_us);
	if (size)
		send_up(crowd, &crowd->tally.of_puppets, player, (struct bytes){datagram, size});
}

static bool is_due(const struct crowd *crowd, uint32_t due_us)
{
	return (int32_t)((uint32_t)crowd->now_us - due_us) >= 0;
}

static void prefetch_puppet(const struct crowd *crowd, uint32_t player)
{
	__builtin_prefetch(&crowd->puppets[player]);
	__builtin_prefetch(&crowd->puppets[player].replaced);
}

static void let_puppets_learn(struct crowd *crowd)
{
	for (const struct for_puppet *item;
	     (item = fifo_at(&crowd->to_puppets, 0)) && is_due(crowd, item->due_us);
	     fifo_pop(&crowd->to_puppets)) {
		const struct for_puppet *later = fifo_at(&crowd->to_puppets, 2 * PREFETCH_AHEAD);
		if (later)
			prefetch_puppet(crowd, later->player);
		struct puppet *puppet = &crowd->puppets[item->player];
		uint32_t frames_before = puppet->frames;
		bool was_playing = puppet_is_playing(puppet);
		puppet_learn(puppet, &item->tidings, crowd->now_us);
		crowd->playing += !was_playing && puppet_is_playing(puppet);
		crowd->tally.frames_played += puppet->frames - frames_before;
		if (puppet->answer_due)
			*(uint32_t *)fifo_push(&crowd->answering) = item->player;
	}
	/* Afterwards, since a client answers once for datagrams that come together. */
	for (uint32_t *player; (player = fifo_at(&crowd->answering, 0));
	     fifo_pop(&crowd->answering))
		let_puppet_speak(crowd, *player, ON_GAP);
}

static uint32_t player_at(const struct crowd *crowd, uint64_t turn)
{
	return crowd->order[turn % crowd->size];
}

static void take_turn(struct crowd *crowd, uint64_t turn)
{
	prefetch_puppet(crowd, player_at(crowd, turn + PREFETCH_AHEAD));
	uint32_t player = player_at(crowd, turn);
	if (player <= turn / ARRIVAL_TICKS)
		let_puppet_speak(crowd, player, ON_TICK);
	if (!crowd->workload.loss_percent)
		return;
	uint64_t repeating = turn + crowd->size - crowd->size / EARLY_REPEAT_DIVISOR;
	prefetch_puppet(crowd, player_at(crowd, repeating + PREFETCH_AHEAD));
	let_puppet_speak(crowd, player_at(crowd, repeating), ON_REPEAT);
}

static void serve_witnesses(struct crowd *crowd)
{
	for (const struct for_witness *item;
	     (item = fifo_at(&crowd->to_witnesses, 0)) && is_due(crowd, item->due_us);
	     fifo_pop(&crowd->to_witnesses))
		witness_receive(item->witness, &crowd->workload,
				(struct bytes){item->datagram, item->size}, crowd->now_us);
	if (crowd->now_us < crowd->witnesses_due_us)
		return;
	crowd->witnesses_due_us = crowd->now_us + WITNESS_POLL_US;

	uint8_t datagram[TICKRELAY_DATAGRAM_MAX];
	tickrelay_address to;
	for (uint32_t i = 0; i < crowd->witness_count; i++) {
		struct witness *witness = &crowd->witnesses[i];
		for (size_t size;
		     (size = tickrelay_transmit(witness->client, datagram, &to, crowd->now_us));)
			send_up(crowd, &crowd->tally.of_witnesses, witness->player,
				(struct bytes){datagram, size});
	}
}

void crowd_speak(struct crowd *crowd, uint64_t now_us)
{
	crowd->now_us = now_us;
	let_puppets_learn(crowd);
	uint64_t turns_due =
		(now_us - crowd->began_us) * crowd->workload.tick_hz * crowd->size / US_PER_S;
	for (; crowd->turns < turns_due; crowd->turns++)
		take_turn(crowd, crowd->turns);
	serve_witnesses(crowd);
	medium_flush();
}

void crowd_forge(struct crowd *crowd, unsigned count)
{
	for (unsigned i = 0; i < count; i++) {
		uint32_t player = player_at(crowd, crowd->turns + crowd->size / 2 + i);
		struct puppet copy = crowd->puppets[player];
		uint8_t datagram[DATAGRAM_BYTES_MAX];
		size_t size = puppet_transmit(&copy, &crowd->secrets[player], &crowd->workload,
					      ON_TICK, datagram, crowd->now_us);
		if (!size)
			continue;
		datagram[size - 1] ^= 1;
		medium_send(crowd->core, player, (struct bytes){datagram, size});
		crowd->tally.forgeries++;
	}
	medium_flush();
}

void crowd_hear(struct crowd *crowd, uint32_t player, struct bytes datagram)
{
	REQUIRE(player < crowd->size && datagram.size && datagram.size <= DATAGRAM_BYTES_MAX);
	bool for_witness = crowd_is_witness(crowd, player);
	struct traffic *traffic =
		for_witness ? &crowd->tally.of_witnesses : &crowd->tally.of_puppets;
	traffic->datagrams_down++;
	traffic->bytes_down += datagram.size;
	if (is_lost(crowd))
		return;

	uint32_t period_us = US_PER_S / crowd->workload.tick_hz;
	uint32_t due_us = (uint32_t)crowd->now_us + period_us;
	/*
	 * A real client sends just before the seal, so its acknowledgement never forestalls an
	 * early repeat. A puppet sends at any moment, and would, unless it heard that much later.
	 */
	if (crowd->workload.loss_percent && !for_witness)
		due_us += period_us / EARLY_REPEAT_DIVISOR;
	struct tidings tidings;
	if (for_witness) {
		struct for_witness *item = fifo_push(&crowd->to_witnesses);
		item->due_us = due_us;
		item->witness = &crowd->witnesses[player / crowd->players_per_witness];
		item->size = datagram.size;
		memcpy(item->datagram, datagram.data, datagram.size);
	} else if (!tidings_read(&tidings, datagram)) {
		puppet_continue_join(&crowd->puppets[player], &crowd->secrets[player], datagram);
	} else if (crowd->playing + crowd->witness_count == crowd->size ||
		   crowd->puppets[player].type_and_connection) {
		if (workload_is_state(&crowd->workload) && datagram.data[0] == DATAGRAM_NOTICE)
			tidings_read_scene(&tidings, datagram, &crowd->secrets[player],
					   &crowd->workload);
		*(struct for_puppet *)fifo_push(&crowd->to_puppets) =
			(struct for_puppet){due_us, player, tidings};
		crowd->tally.frame_datagrams += tidings.records > 0;
		crowd->tally.frames_carried += tidings.frames;
	}
}

bool crowd_is_playing(const struct crowd *crowd)
{
	for (uint32_t i = 0; i < crowd->witness_count; i++)
		if (!crowd->witnesses[i].frames)
			return false;
	return crowd->playing + crowd->witness_count == crowd->size;
}
