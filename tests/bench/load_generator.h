/*
 * All the players of one core. Most are load clients, which each send at a moment of the tick that
 * has nothing to do with their room; a few are real clients. All that the relay sends takes a tick
 * to arrive, so acknowledgements lag by a frame, and each input and frame travels twice.
 */
#pragma once

#include "tests/bench/fifo.h"
#include "tests/bench/load_client.h"
#include "tests/bench/real_client.h"
#include "tests/unit/dataplane/rig.h"

enum {
	REAL_CLIENTS_MAX = 32,
	/* Rooms start over about as long as a log page lasts, so they don't turn pages together. */
	ARRIVAL_TICKS = 20,
};

struct traffic {
	uint64_t datagrams_up, bytes_up, datagrams_down, bytes_down;
};

struct totals {
	struct traffic of_load_clients, of_real_clients;
	uint64_t frame_datagrams, frames_carried; /* to load clients */
	uint64_t frames_played;                   /* by load clients */
	uint64_t forgeries;
};

struct load_generator {
	struct workload workload;
	unsigned core;
	uint32_t size; /* players are numbered room by room */
	struct load_client *load_clients;
	struct load_client_secrets *secrets;
	uint32_t *order;
	bool *lossy;
	uint32_t players_per_real_client, real_client_count;
	struct real_client real_clients[REAL_CLIENTS_MAX];
	struct fifo to_load_clients, to_lossy_clients, to_real_clients, answering;

	uint64_t now_us, began_us, real_clients_due_us;
	uint64_t turns; /* of players to send, so far */
	uint64_t random;
	uint32_t playing; /* load clients that have had a frame or a STATE */
	struct totals totals;
};

struct room_settings load_room_settings(const struct workload *workload);

/* One room, and a ticket for each player, which lasts until the next call. */
const struct ticket *load_create_room(struct rig *rig, unsigned core,
				      const struct workload *workload);

/* Creates the rooms. */
void load_open(struct load_generator *generator, struct rig *rig, unsigned core,
	       const struct workload *workload);
void load_close(struct load_generator *generator);

/* Moves the generator's clock, and sends all that players send until then. */
void load_send(struct load_generator *generator, uint64_t now_us);

/* Sends what `count` load clients would send half a tick from now, each with a wrong tag. */
void load_forge(struct load_generator *generator, unsigned count);

void load_receive(struct load_generator *generator, uint32_t player, struct bytes datagram);
bool load_is_playing(const struct load_generator *generator);

static inline bool load_is_real_client(const struct load_generator *generator, uint32_t player)
{
	return player % generator->players_per_real_client == 0;
}
