/* Live frames to a room's seats, each with as many repeats as the seat's link calls for. */
#pragma once

#include "rooms/room/room.h"

/* Seats of a later room that are yet to be prefetched. */
struct lookahead {
	const struct seat *next, *end;
};

/*
 * After each tick, whether or not it sealed a frame. For each actor served, one seat of `ahead` is
 * prefetched: spread out like that, a later room's cache misses hide behind this one's work.
 */
void fan_out_tick(struct room *room, bool sealed, struct lookahead *ahead);

/* The next turn of a long tick. */
void fan_out_continue(struct room *room);

/* Part-way through a tick: the newest frame again, to seats on lossy links, in turns. */
void fan_out_early_repeats(struct room *room);
void fan_out_prefetch_repeats(const struct room *room);

/* What a live seat has not acknowledged, again, or failing that a sign of life. */
void fan_out_remind(struct room *room, struct seat *seat);
