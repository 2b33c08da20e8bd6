/*
 * A real client among the puppets. libtickrelay checks every tag and digest, and the witness that
 * each seat's inputs come whole, in order and once. A fault ends the program.
 */
#pragma once

#include "client/include/tickrelay.h"
#include "protocol/cursor.h"
#include "protocol/ticket.h"
#include "tests/bench/workload.h"

struct witness {
	tickrelay_client *client;
	uint32_t player;
	uint32_t frames, inputs_seen;
	bool heard_from[PLAYERS_MAX];
	uint8_t last_input[PLAYERS_MAX];
};

void witness_open(struct witness *witness, uint32_t player, const struct ticket *ticket);
void witness_receive(struct witness *witness, const struct workload *workload,
		     struct bytes datagram, uint64_t now_us);
