/* What the scenarios of state rooms share: a small game's schema, and an audited room for it. */
#pragma once

#include "rooms/room/room.h"
#include "tests/sim/scenario.h"
#include "tests/sim/state/audit.h"
#include "tests/sim/state/game.h"

#define STATE_SCENARIO(test) \
	cmocka_unit_test_setup_teardown(test, scenario_set_up, fixture_tear_down)

/* The owner writes the first three, and alone sees HAND. PLAN is the host's secret. */
enum { POSITION, HEALTH, HAND, SCORE, PLAN, RANK };

enum { FIXTURE_HZ = 20, FIXTURE_TICK_US = US_PER_S / FIXTURE_HZ, FIXTURE_CELL = 100, BALL = 7 };

/* 1,000 by 1,000, with no walls and no speed limit. */
struct schema fixture_schema(void);
struct room_settings fixture_settings(void);
int fixture_tear_down(void **state);

/* Seats players on clean links, and runs until all are in step. */
struct match *fixture_open(struct world *world, const struct room_settings *settings,
			   const struct schema *schema, unsigned players);
struct match *fixture_open_plain(struct world *world, unsigned players);
struct player *fixture_late_joiner(struct match *match, enum role role);

/* Runs until every view is as the model says. */
void fixture_settle(struct match *match);

/* Spawns an entity of the player's own; number 0 is its avatar. */
uint32_t fixture_spawn(struct player *player, uint16_t number, struct point at, unsigned flags);
void fixture_set(struct player *player, uint32_t id, unsigned property, double number);
void fixture_set_canary(struct player *player, uint32_t id, unsigned property);
void fixture_move(struct player *player, uint32_t id, struct point to);

/* The first element, as this player has it. */
double fixture_get(struct player *player, uint32_t id, unsigned property);

/* The host, once it has been told so; else NULL. */
struct player *fixture_host(struct match *match);
