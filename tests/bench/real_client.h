/*
 * A real client among the puppets. libtickrelay checks every tag and digest, and the witness that
 * each seat's inputs come whole, in order and once. A fault ends the program.
 */
#pragma once

#include "client/c/include/tickrelay.h"
#include "protocol/cursor.h"
#include "protocol/ticket.h"
#include "tests/bench/world.h"

struct witness {
	tickrelay_client *client;
	uint32_t player;
	uint32_t frames, inputs_seen;
	bool heard_from[PLAYERS_MAX];
	uint8_t last_input[PLAYERS_MAX];

	/* In a state room. */
	uint32_t tick, poses_seen;
	uint16_t steps;
};

void witness_open(struct witness *witness, uint32_t player, const struct ticket *ticket);
void witness_receive(struct witness *witness, const struct workload *workload,
		     struct bytes datagram, uint64_t now_us);

/* For a state room: takes the client's events, and a step if a tick has come. */
void witness_play_state(struct witness *witness, const struct workload *workload);

/* False if the seat's avatar is out of its sight. */
bool witness_sees(const struct witness *witness, unsigned seat, struct pose *pose);
