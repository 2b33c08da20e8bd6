/* What the scenarios of state rooms share: a small game's schema, and an audited room for it. */
#pragma once

#include "rooms/room/room.h"
#include "tests/sim/scenario.h"
#include "tests/sim/state/audit.h"
#include "tests/sim/state/game.h"

#define STATE_SCENARIO(test) cmocka_unit_test_setup_teardown(test, stage_set_up, arena_tear_down)

/* The owner writes the first three, and alone sees HAND. PLAN is the host's secret. */
enum { POSITION, HEALTH, HAND, SCORE, PLAN, RANK };

enum { ARENA_HZ = 20, ARENA_TICK_US = US_PER_S / ARENA_HZ, ARENA_CELL = 100, BALL = 7 };

/* 1,000 by 1,000, with no walls and no speed limit. */
struct schema arena_schema(void);
struct room_settings arena_settings(void);
int arena_tear_down(void **state);

/* Seats players on clean links, and runs until all are in step. */
struct match *arena_open(struct world *world, const struct room_settings *settings,
			 const struct schema *schema, unsigned players);
struct match *arena_open_plain(struct world *world, unsigned players);
struct player *arena_latecomer(struct match *match, enum role role);

/* Runs until every view is as the model says. */
void arena_settle(struct match *match);

/* Spawns an entity of the player's own; number 0 is its avatar. */
uint32_t arena_spawn(struct player *player, uint16_t number, struct point at, unsigned flags);
void arena_set(struct player *player, uint32_t id, unsigned property, double number);
void arena_set_canary(struct player *player, uint32_t id, unsigned property);
void arena_move(struct player *player, uint32_t id, struct point to);

/* The first element, as this player has it. */
double arena_get(struct player *player, uint32_t id, unsigned property);

/* The host, once it has been told so; else NULL. */
struct player *arena_host(struct match *match);
