/*
 * How the benchmark drives the stand-in: one datagram of text to RUN_DIR/orders.sock, answered by
 * one of JSON.
 *
 *   play US, fast_forward US   runs the clock for so long, and then stops it
 *   slow_ticks US              sets the time between a room's ticks; 0 for the room's own
 *   slow_clock TIMES           makes `play` run so many times slower than real time
 *   save FILE                  leaves the evidence of all rooms there
 *   take_over FILE             asks control for those rooms
 *   progress                   only answers, as all of those do
 *   census                     counts the rooms
 */
#pragma once

#include "tests/bench/fleet/stand_in/evidence.h"
#include "tests/bench/fleet/stand_in/players.h"
#include "tests/bench/fleet/stand_in/virtual_clock.h"

/* What orders act on. */
struct stand_in {
	struct virtual_clock clock;
	struct players players;
	struct evidence_list evidence;
};

/* Returns the socket, or -1. */
int orders_listen(const char *run_dir, struct error *error);

/* Carries out one order, if one is waiting. */
void orders_serve(int socket, struct stand_in *stand_in, struct engine *engine);
