/* What the scenarios about messages share. */
#pragma once

#include "rooms/messages/internal.h"
#include "tests/sim/messages/oracle.h"
#include "tests/sim/scenario.h"

/* Reference players on clean links, whom the oracle watches. */
struct match *fixture_open(struct world *world, const struct room_settings *settings,
			   unsigned players);

/* Runs until it has joined. */
struct player *fixture_add(struct match *match, const char *name, enum role role);

/* To everyone, and it must be taken. */
struct sent_message *fixture_send(struct player *player, tickrelay_channel channel, uint8_t kind,
				  size_t size);
