/* The random faults that every kind of random match suffers. */
#pragma once

#include "tests/sim/fleet.h"

/* Adds a player for a seat that was given out late. */
typedef void seat_taker(struct match *match, uint16_t seat);

struct impairment faults_pick_link(struct world *world);

/* One fault of a room on a single node. Player 0 always stays, so that the room does. */
void faults_inject_in_room(struct match *match, seat_taker *add_player);

/* One fault of a fleet, or of a player on it. Player 0 is never restarted. */
void faults_inject_in_fleet(struct fleet *fleet, seat_taker *add_player);

/* Boots each node that is down, with this chance. */
void faults_reboot_nodes(struct world *world, double chance);
