#include "tests/bench/load_generator.h"

#include <stdlib.h>

#include "tests/bench/medium.h"

enum { REAL_CLIENT_POLL_US = 1000, PREFETCH_AHEAD = 8 };

struct for_load_client {
	uint32_t due_us; /* its low bits */
	uint32_t player;
	struct downlink_summary downlink;
};

struct for_real_client {
	uint32_t due_us;
	struct real_client *real_client;
	size_t size;
	uint8_t datagram[DATAGRAM_BYTES_MAX];
};

/* A fixed sequence, so that runs differ only by their keys. */
static uint32_t random_below(struct load_generator *generator, uint32_t limit)
{
	generator->random = generator->random * 6364136223846793005U + 1442695040888963407U;
	return (uint32_t)((generator->random >> 32) * limit >> 32);
}

static bool is_lost(struct load_generator *generator, uint32_t player)
{
	return generator->lossy[player] &&
	       random_below(generator, 100) < generator->workload.loss_percent;
}

/* By chance, except that the few real clients get the exact share. */
static void choose_lossy_links(struct load_generator *generator)
{
	uint32_t percent = generator->workload.lossy_percent;
	for (uint32_t player = 0; player < generator->size; player++)
		generator->lossy[player] =
			load_is_real_client(generator, player)
				? (player / generator->players_per_real_client * percent + 50) %
						  100 <
					  percent
				: random_below(generator, 100) < percent;
}

struct room_settings load_room_settings(const struct workload *workload)
{
	if (workload_is_state(workload))
		return world_settings(workload);
	uint32_t seat_bytes_per_s = (workload->input_bytes + 5) * workload->tick_hz;
	struct room_settings settings = room_settings_default();
	settings.tick_hz = workload->tick_hz;
	settings.encrypt = workload->encrypt;
	settings.replay = workload->replay;
	settings.input_bytes_per_s = max(settings.input_bytes_per_s, 2 * seat_bytes_per_s);
	return settings;
}

const struct ticket *load_create_room(struct rig *rig, unsigned core,
				      const struct workload *workload)
{
	static struct ticket tickets[STATE_PLAYERS_MAX];
	struct room_settings settings = load_room_settings(workload);
	struct schema schema =
		workload_is_state(workload) ? world_schema(workload) : (struct schema){0};
	rig_create_room(rig, core, &settings, &schema, workload->seats, tickets);
	if (workload->standby)
		rig_set_standby(rig, core, tickets->pass.instance);
	return tickets;
}

static void open_room(struct load_generator *generator, struct rig *rig, uint32_t first_player)
{
	const struct ticket *ticket = load_create_room(rig, generator->core, &generator->workload);
	uint32_t end = first_player + generator->workload.seats;
	for (uint32_t player = first_player; player < end; player++, ticket++) {
		load_client_init(&generator->secrets[player], ticket);
		if (load_is_real_client(generator, player)) {
			generator->load_clients[player].replaced = true;
			real_client_open(&generator->real_clients[generator->real_client_count++],
					 player, ticket);
		}
	}
}

/* All players of a lockstep room get the same, so one real client speaks for it. */
static uint32_t players_per_real_client(const struct workload *workload)
{
	uint32_t alike = workload_is_state(workload) ? 1 : workload->seats;
	return alike * divide_up(workload->rooms * workload->seats / alike, REAL_CLIENTS_MAX);
}

void load_open(struct load_generator *generator, struct rig *rig, unsigned core,
	       const struct workload *workload)
{
	uint32_t size = workload->rooms * workload->seats;
	*generator = (struct load_generator){
		.workload = *workload,
		.core = core,
		.size = size,
		.load_clients = calloc(size, sizeof *generator->load_clients),
		.secrets = calloc(size, sizeof *generator->secrets),
		.order = calloc(size, sizeof *generator->order),
		.lossy = calloc(size, sizeof *generator->lossy),
		.players_per_real_client = players_per_real_client(workload),
		.to_load_clients.item_bytes = sizeof(struct for_load_client),
		.to_lossy_clients.item_bytes = sizeof(struct for_load_client),
		.to_real_clients.item_bytes = sizeof(struct for_real_client),
		.answering.item_bytes = sizeof(uint32_t),
		.now_us = rig->now_us,
		.began_us = rig->now_us,
	};
	REQUIRE(generator->load_clients && generator->secrets && generator->order &&
		generator->lossy);
	choose_lossy_links(generator);
	for (uint32_t player = 0; player < size; player++) {
		uint32_t place = random_below(generator, player + 1);
		generator->order[player] = generator->order[place];
		generator->order[place] = player;
	}
	for (uint32_t player = 0; player < size; player += workload->seats)
		open_room(generator, rig, player);
}

void load_close(struct load_generator *generator)
{
	for (uint32_t i = 0; i < generator->real_client_count; i++)
		tickrelay_free(generator->real_clients[i].client);
	free(generator->load_clients);
	free(generator->secrets);
	free(generator->order);
	free(generator->lossy);
	free(generator->to_load_clients.items);
	free(generator->to_lossy_clients.items);
	free(generator->to_real_clients.items);
	free(generator->answering.items);
}

static void send_up(struct load_generator *generator, struct traffic *traffic, uint32_t player,
		    struct bytes datagram)
{
	traffic->datagrams_up++;
	traffic->bytes_up += datagram.size;
	if (!is_lost(generator, player))
		medium_send(generator->core, player, datagram);
}

static void send_for_client(struct load_generator *generator, uint32_t player,
			    enum send_reason send_reason)
{
	uint8_t datagram[DATAGRAM_BYTES_MAX];
	size_t size = load_client_transmit(&generator->load_clients[player],
					   &generator->secrets[player], &generator->workload,
					   send_reason, datagram, generator->now_us);
	if (size)
		send_up(generator, &generator->totals.of_load_clients, player,
			(struct bytes){datagram, size});
}

static bool is_due(const struct load_generator *generator, uint32_t due_us)
{
	return (int32_t)((uint32_t)generator->now_us - due_us) >= 0;
}

static void prefetch_load_client(const struct load_generator *generator, uint32_t player)
{
	__builtin_prefetch(&generator->load_clients[player]);
	__builtin_prefetch(&generator->load_clients[player].replaced);
}

static void deliver_to_clients(struct load_generator *generator, struct fifo *fifo)
{
	for (const struct for_load_client *item;
	     (item = fifo_at(fifo, 0)) && is_due(generator, item->due_us); fifo_pop(fifo)) {
		const struct for_load_client *later = fifo_at(fifo, 2 * PREFETCH_AHEAD);
		if (later)
			prefetch_load_client(generator, later->player);
		struct load_client *client = &generator->load_clients[item->player];
		uint32_t frames_before = client->frames;
		bool was_playing = load_client_is_playing(client);
		load_client_receive(client, &item->downlink, generator->now_us);
		generator->playing += !was_playing && load_client_is_playing(client);
		generator->totals.frames_played += client->frames - frames_before;
		if (client->answer_due)
			*(uint32_t *)fifo_push(&generator->answering) = item->player;
	}
	/* Afterwards, since a client answers once for datagrams that come together. */
	for (uint32_t *player; (player = fifo_at(&generator->answering, 0));
	     fifo_pop(&generator->answering))
		send_for_client(generator, *player, ON_GAP);
}

static uint32_t player_at(const struct load_generator *generator, uint64_t turn)
{
	return generator->order[turn % generator->size];
}

static void take_turn(struct load_generator *generator, uint64_t turn)
{
	prefetch_load_client(generator, player_at(generator, turn + PREFETCH_AHEAD));
	__builtin_prefetch(
		generator->secrets[player_at(generator, turn + PREFETCH_AHEAD)].up_cipher);
	uint32_t player = player_at(generator, turn);
	if (player <= turn / ARRIVAL_TICKS)
		send_for_client(generator, player, ON_TICK);
	if (!generator->workload.loss_percent)
		return;
	uint64_t repeating = turn + generator->size - generator->size / EARLY_REPEAT_DIVISOR;
	if (generator->lossy[player_at(generator, repeating + PREFETCH_AHEAD)])
		prefetch_load_client(generator, player_at(generator, repeating + PREFETCH_AHEAD));
	if (generator->lossy[player_at(generator, repeating)])
		send_for_client(generator, player_at(generator, repeating), ON_REPEAT);
}

static void serve_real_clients(struct load_generator *generator)
{
	for (const struct for_real_client *item;
	     (item = fifo_at(&generator->to_real_clients, 0)) && is_due(generator, item->due_us);
	     fifo_pop(&generator->to_real_clients))
		real_client_receive(item->real_client, &generator->workload,
				    (struct bytes){item->datagram, item->size}, generator->now_us);
	if (generator->now_us < generator->real_clients_due_us)
		return;
	generator->real_clients_due_us = generator->now_us + REAL_CLIENT_POLL_US;

	uint8_t datagram[TICKRELAY_DATAGRAM_MAX];
	tickrelay_address to;
	for (uint32_t i = 0; i < generator->real_client_count; i++) {
		struct real_client *real_client = &generator->real_clients[i];
		for (size_t size; (size = tickrelay_transmit(real_client->client, datagram, &to,
							     generator->now_us));)
			send_up(generator, &generator->totals.of_real_clients, real_client->player,
				(struct bytes){datagram, size});
	}
}

void load_send(struct load_generator *generator, uint64_t now_us)
{
	generator->now_us = now_us;
	deliver_to_clients(generator, &generator->to_load_clients);
	deliver_to_clients(generator, &generator->to_lossy_clients);
	uint64_t turns_due = (now_us - generator->began_us) * generator->workload.tick_hz *
			     generator->size / US_PER_S;
	for (; generator->turns < turns_due; generator->turns++)
		take_turn(generator, generator->turns);
	serve_real_clients(generator);
	medium_flush();
}

void load_forge(struct load_generator *generator, unsigned count)
{
	for (unsigned i = 0; i < count; i++) {
		uint32_t player = player_at(generator, generator->turns + generator->size / 2 + i);
		struct load_client copy = generator->load_clients[player];
		uint8_t datagram[DATAGRAM_BYTES_MAX];
		size_t size = load_client_transmit(&copy, &generator->secrets[player],
						   &generator->workload, ON_TICK, datagram,
						   generator->now_us);
		if (!size)
			continue;
		datagram[size - 1] ^= 1;
		medium_send(generator->core, player, (struct bytes){datagram, size});
		generator->totals.forgeries++;
	}
	medium_flush();
}

void load_receive(struct load_generator *generator, uint32_t player, struct bytes datagram)
{
	REQUIRE(player < generator->size && datagram.size && datagram.size <= DATAGRAM_BYTES_MAX);
	bool for_real_client = load_is_real_client(generator, player);
	struct traffic *traffic = for_real_client ? &generator->totals.of_real_clients
						  : &generator->totals.of_load_clients;
	traffic->datagrams_down++;
	traffic->bytes_down += datagram.size;
	if (is_lost(generator, player))
		return;

	uint32_t period_us = US_PER_S / generator->workload.tick_hz;
	uint32_t due_us = (uint32_t)generator->now_us + period_us;
	/*
	 * A real client sends just before the seal, so its acknowledgement never forestalls an
	 * early repeat. A load client sends at any moment, and would, unless it heard that much
	 * later.
	 */
	bool is_late = generator->lossy[player] && !for_real_client;
	if (is_late)
		due_us += period_us / EARLY_REPEAT_DIVISOR;
	struct downlink_summary downlink;
	if (for_real_client) {
		struct for_real_client *item = fifo_push(&generator->to_real_clients);
		item->due_us = due_us;
		item->real_client =
			&generator->real_clients[player / generator->players_per_real_client];
		item->size = datagram.size;
		memcpy(item->datagram, datagram.data, datagram.size);
	} else if (!downlink_read(&downlink, datagram)) {
		load_client_continue_join(&generator->load_clients[player],
					  &generator->secrets[player], datagram);
	} else if (generator->playing + generator->real_client_count == generator->size ||
		   generator->load_clients[player].type_and_connection) {
		if (datagram.data[0] == DATAGRAM_NOTICE)
			downlink_read_notice(&downlink, datagram, &generator->secrets[player],
					     &generator->workload);
		*(struct for_load_client *)fifo_push(is_late ? &generator->to_lossy_clients
							     : &generator->to_load_clients) =
			(struct for_load_client){due_us, player, downlink};
		generator->totals.frame_datagrams += downlink.records > 0;
		generator->totals.frames_carried += downlink.frames;
	}
}

bool load_is_playing(const struct load_generator *generator)
{
	for (uint32_t i = 0; i < generator->real_client_count; i++)
		if (!generator->real_clients[i].frames)
			return false;
	return generator->playing + generator->real_client_count == generator->size;
}
