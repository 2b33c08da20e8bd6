/* The checks behind the results: that a room's bots agree, and that a bot's inputs all appear. */
#pragma once

#include "cli/bots/bots.h"
#include "client/c/include/tickrelay.h"

/* The state hash after each frame, from whichever of a room's bots got there first. */
struct agreement {
	uint64_t *hashes; /* by frame; 0: none yet. Its owner frees it */
	size_t capacity;
	bool broken;
};

enum agreement_result { AGREED, DISAGREED, AGREEMENT_NO_MEMORY };

enum agreement_result agreement_check(struct agreement *agreement, uint32_t frame, uint64_t hash);

/* What became of one seat's inputs. */
struct input_tracker {
	uint16_t seat;
	uint32_t input_bytes;
	uint32_t sent;
	uint32_t next; /* the first not yet accounted for */
	uint32_t skipped, dropped, misplaced;
};

/* Takes any entry, and notes those that are the seat's inputs. */
void input_tracker_note(struct input_tracker *inputs, const tickrelay_entry *entry);

/* Adds the tracker to the results. What has not appeared by now is lost. */
void input_tracker_close(const struct input_tracker *inputs, struct bots_results *results);

/* Only the first problem is kept, since later ones mostly follow from it. Returns false. */
bool results_fail(struct bots_results *results, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
