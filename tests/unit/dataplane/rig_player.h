/* A real client core on the rig, whose game is a running hash of all that its frames hold. */
#pragma once

#include "tests/unit/dataplane/rig.h"

struct rig_player {
	tickrelay_client *client;
	uint32_t host;
	unsigned core;
	uint32_t input_bytes; /* of the input that it sends at each frame */
	uint32_t frames, inputs_seen;
	uint64_t state;
	/* Shared by the room: the state after each frame, as the first to get there had it. */
	uint64_t *agreed;
	uint32_t agreed_count;
};

/* The fields before `frames`, and the last two, are the caller's to set first. */
void rig_player_open(struct rig_player *player, const struct ticket *ticket);

/* Ends the program unless the frame is sound, and its frames are what the room agrees on. */
void rig_player_receive(struct rig_player *player, const struct flat_frame *flat, uint64_t now_us);

/* The next frame that it wants to send, or NULL. */
struct rte_mbuf *rig_player_transmit(struct rig_player *player, const struct rig *rig);
