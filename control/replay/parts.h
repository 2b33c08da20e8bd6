/* A part is the file that a run leaves on this node when its room goes on elsewhere. */
#pragma once

#include "control/replay/replays.h"

/*
 * Renames what this node has of a match, if anything, after the run that left it. With epoch 0 that
 * is found by reading through the file.
 */
void part_set_aside(struct replays *replays, const struct room_identity *identity, uint32_t epoch);

struct part_name {
	const struct room_identity *identity; /* its instance, name and time of creation */
	uint32_t epoch;
	bool must_be_replay;
};

/* `chunk` is short at the file's end. Its data is NULL if there is no such file. */
typedef void part_chunk_read(void *context, struct bytes chunk);

void part_read(struct replays *replays, struct part_name name, uint64_t offset, size_t size,
	       part_chunk_read *read, void *context);

/* Deletes the part if it is a history file. A replay's is left to retention. */
void part_release(struct replays *replays, struct part_name name);
