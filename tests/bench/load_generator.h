/*
 * All the players of one core. Most are puppets, which each send at a moment of the tick that has
 * nothing to do with their room; a few are witnesses. All that the relay sends takes a tick
 * to arrive, so acknowledgements lag by a frame, and each input and frame travels twice.
 */
#pragma once

#include "tests/bench/fifo.h"
#include "tests/bench/load_client.h"
#include "tests/bench/real_client.h"
#include "tests/unit/dataplane/rig.h"

enum {
	WITNESSES_MAX = 32,
	/* Rooms start over about as long as a log page lasts, so they don't turn pages together. */
	ARRIVAL_TICKS = 20,
};

struct traffic {
	uint64_t datagrams_up, bytes_up, datagrams_down, bytes_down;
};

struct tally {
	struct traffic of_puppets, of_witnesses;
	uint64_t frame_datagrams, frames_carried; /* to puppets */
	uint64_t frames_played;                   /* by puppets */
	uint64_t forgeries;
};

struct crowd {
	struct workload workload;
	unsigned core;
	uint32_t size; /* players are numbered room by room */
	struct puppet *puppets;
	struct puppet_secrets *secrets;
	uint32_t *order;
	uint32_t players_per_witness, witness_count;
	struct witness witnesses[WITNESSES_MAX];
	struct fifo to_puppets, to_witnesses, answering;

	uint64_t now_us, began_us, witnesses_due_us;
	uint64_t turns; /* of players to send, so far */
	uint64_t random;
	uint32_t playing; /* puppets that have had a frame or a STATE */
	struct tally tally;
};

/* A lockstep history is small, so that many rooms fit in memory, but at least two seconds long. */
struct room_settings crowd_room_settings(const struct workload *workload);

/* One room, and a ticket for each player, which lasts until the next call. */
const struct ticket *crowd_create_room(struct rig *rig, unsigned core,
				       const struct workload *workload);

/* Creates the rooms. */
void crowd_open(struct crowd *crowd, struct rig *rig, unsigned core,
		const struct workload *workload);
void crowd_close(struct crowd *crowd);

/* Moves the crowd's clock, and sends all that players send until then. */
void crowd_speak(struct crowd *crowd, uint64_t now_us);

/* Sends what `count` puppets would send half a tick from now, each with a wrong tag. */
void crowd_forge(struct crowd *crowd, unsigned count);

void crowd_hear(struct crowd *crowd, uint32_t player, struct bytes datagram);
bool crowd_is_playing(const struct crowd *crowd);

static inline bool crowd_is_witness(const struct crowd *crowd, uint32_t player)
{
	return player % crowd->players_per_witness == 0;
}
