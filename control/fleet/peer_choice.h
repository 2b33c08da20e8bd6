/*
 * Which other node stands by for a room, or gets it. It must have the room's labels. Of those with
 * space, one in this node's region comes first, and then the one whose space is least spoken for.
 */
#pragma once

#include "control/fleet/peers.h"

struct room_needs {
	struct space space;
	struct label_list labels;
};

struct room_needs needs_of(uint32_t seats, uint32_t history_kb, const char *labels);

void space_add(struct space *sum, struct space part);
void space_subtract(struct space *sum, struct space part);
bool space_holds(struct space whole, struct space part);

/* Whether it is a candidate with the labels; and whether it also has space as a standby. */
bool peer_is_eligible(const struct peer_node *peer, const struct room_needs *needs);
bool peer_has_standby_space(struct peer_node *peer, const struct room_needs *needs);

/* One without space if no other is eligible, since it can still pass players on. Or NULL. */
struct peer_node *peers_choose_standby(const struct peers *peers, const struct room_needs *needs);

/* One with space, against which the room is counted; or NULL. A tab follows each `excluded` name.
 */
struct peer_node *peers_choose_target(struct peers *peers, const struct room_needs *needs,
				      const char *excluded);
