/* What the scenario tests share: a match that is set up in a line, and clean-up after each. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "protocol/datagram.h"
#include "tests/sim/fleet.h"

#define SCENARIO(test) cmocka_unit_test_setup_teardown(test, scenario_set_up, scenario_tear_down)

/* 60 ms there and back, and no loss. */
extern const struct impairment CLEAN_LINK;

/* A test's state is its world. */
int scenario_set_up(void **state);
int scenario_tear_down(void **state);

/* Seats `players` on clean links, and runs until each has had a frame. */
struct match *scenario_match(struct world *world, const struct room_settings *settings,
			     unsigned players, const struct behaviour *behaviour);

/* A match of reference players on the first of three nodes, once all know its standby. */
struct fleet *scenario_fleet(struct world *world, const struct room_settings *settings,
			     unsigned players);

/* Adds a seat and a player for it, on a clean link. */
struct player *scenario_late_joiner(struct match *match, const char *name, enum role role,
				    const struct behaviour *behaviour);

/* Lets the last inputs arrive, and closes the room. */
void scenario_finish(struct match *match);

/* From here on, notes the most that any frame takes from its seal to this player's game. */
void scenario_watch_delay(struct player *player, uint64_t *longest_us);
