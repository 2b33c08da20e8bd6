/*
 * A game in a state room. Its mirror of the entities changes only by the client's events and by its
 * own calls, and must always equal what the client's getters say.
 */
#pragma once

#include "tests/sim/state/entity_list.h"
#include "tests/sim/world.h"

/* A value that is looked for in every byte that the relay sends, not only in updates. */
#define CANARY "the ace of spades"

/* Each random player counts in an entity of this number, which nobody else touches. */
enum { COUNTER_NUMBER = 1000 };

/* What the relay has sent to a player, lost or not. */
struct traffic {
	uint64_t datagrams, bytes, states, update_bytes;
	uint64_t updates[UPDATE_FAULT + 1];
	uint32_t properties;
	unsigned canaries, bare_canaries; /* after decrypting, and before */
};

/* All but `wire` and `play` starts afresh when the app does. */
struct game {
	const struct session *session;
	struct entity_list mirror;
	bool has_schema, synced;
	uint16_t host;
	uint64_t host_told_us;
	unsigned events[TICKRELAY_EVENT_TICK + 1], faults[FAULT_COUNT], pumps;
	uint32_t tick, skipped_ticks;
	void (*on_tick)(struct player *player);
	tickrelay_event last_refusal, last_leave;
	uint32_t counter; /* the last that a random player wrote; 0 if it may not have arrived */

	struct traffic wire;
	void (*play)(struct player *player); /* once a tick, when it has the schema */
	uint64_t play_at_us;
};

struct player *game_join(struct match *match, uint16_t seat, const struct behaviour *behaviour,
			 const struct impairment *link);
struct game *game_of(struct player *player);
void game_free(struct player *player);
const struct schema *game_schema(const struct player *player);

/* NULL if it is not in the mirror. */
struct test_entity *game_find(struct player *player, uint32_t id);

/* For an entity that the game has changed without the calls below. */
void game_refresh(struct player *player, uint32_t id);

/* Whether the getters give exactly these. If they are named, the first difference is printed. */
bool game_holds(struct player *player, const struct entity_list *expected, const char *name);
void game_check_mirror(struct player *player);

/* The kind is in the flags, as on the wire. */
tickrelay_status game_spawn(struct player *player, uint32_t id, uint16_t owner, unsigned flags);
tickrelay_status game_remove(struct player *player, uint32_t id);
tickrelay_status game_set(struct player *player, uint32_t id, unsigned property,
			  struct bytes value);

/* Sets every element. */
tickrelay_status game_set_number(struct player *player, uint32_t id, unsigned property,
				 double number);
tickrelay_status game_move(struct player *player, uint32_t id, struct point to);

/* Queues an edit behind the library's back, as a doctored client would. */
bool game_forge(struct player *player, uint8_t kind, struct bytes body);
