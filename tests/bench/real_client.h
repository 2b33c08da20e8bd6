/*
 * A real client among the load clients. libtickrelay checks every tag and digest, and this code
 * checks that each seat's inputs come whole, in order and once. A fault ends the program.
 */
#pragma once

#include "client/c/include/tickrelay.h"
#include "protocol/cursor.h"
#include "protocol/ticket.h"
#include "tests/bench/world.h"

struct real_client {
	tickrelay_client *client;
	uint32_t player;
	uint32_t frames, inputs_seen;
	bool heard_from[PLAYERS_MAX];
	uint8_t last_input[PLAYERS_MAX];

	/* In a state room. */
	uint32_t tick, poses_seen;
	uint16_t steps;
};

void real_client_open(struct real_client *real_client, uint32_t player,
		      const struct ticket *ticket);
void real_client_receive(struct real_client *real_client, const struct workload *workload,
			 struct bytes datagram, uint64_t now_us);

/* For a state room: takes the client's events, and a step if a tick has come. */
void real_client_play_state(struct real_client *real_client, const struct workload *workload);

/* False if the seat's avatar is out of its sight. */
bool real_client_sees(const struct real_client *real_client, unsigned seat, struct pose *pose);
