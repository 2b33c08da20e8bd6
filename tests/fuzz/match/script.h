/* A script is text: on each line a verb and its numbers, of which missing ones are 0. */
#pragma once

#include "protocol/cursor.h"

enum { STEPS_MAX = 96, NUMBERS_MAX = 24 };

/* Each is a verb that shapes the room, wherever it stands. */
enum option {
	WITH_STATE = 1 << 0,
	WITH_ENCRYPTION = 1 << 1,
	WITH_STANDBY = 1 << 2,
	WITH_AUTHORITY = 1 << 3,
	WITH_HOST = 1 << 4,
	WITH_SNAPSHOTS = 1 << 5,
	WITH_WAITING = 1 << 6,
	WITH_DROPS = 1 << 7,
	WITH_DELAYS = 1 << 8,
	WITH_SCARCITY = 1 << 9,
	WITH_PREVIEWS = 1 << 10,
	WITH_LOADING = 1 << 11,
	WITH_SESSIONS = 1 << 12,
};

struct player;
struct step;

struct verb {
	const char *name;
	void (*act)(struct player *player, const struct step *step);
	enum option option;
	unsigned numbers; /* how many it mostly takes */
};

extern const struct verb VERBS[];
extern const size_t VERB_COUNT;

struct step {
	const struct verb *verb;
	unsigned count;
	uint32_t numbers[NUMBERS_MAX];
};

struct script {
	unsigned count;
	struct step steps[STEPS_MAX];
};

/* Ignores lines that begin with no verb, which serve as comments. */
void script_read(struct script *script, struct bytes text);

/* Writes as many whole steps as fit, and returns the size. */
size_t script_write(const struct script *script, uint8_t *text, size_t capacity);

/* Mostly small, or at the edge of some range. */
uint32_t number_pick(uint64_t *random);

/* Writes the numbers from `first` on, each in the fewest of one, two or four bytes. */
struct bytes step_values(const struct step *step, unsigned first,
			 uint8_t buffer[NUMBERS_MAX * sizeof(uint32_t)]);
