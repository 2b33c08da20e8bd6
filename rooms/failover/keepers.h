/*
 * Which seats keep whole checkpoints. One grows with its room, so if every seat of a large room
 * were sent it, the cost would be the square of the seats. The others are sent only its head.
 */
#pragma once

#include "rooms/room/room.h"

enum { KEEPERS_WANTED = 8 };

bool keepers_must_include(const struct room *room, const struct seat *seat);

/* For the next checkpoint. Keepers stay, since they have the log that it will need. */
void keepers_choose(struct room *room);

/* Those that are connected. */
unsigned keepers_count(const struct room *room);
