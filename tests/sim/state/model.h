/*
 * What a state room must hold and who may see it, by brute force from
 * docs/reference/protocol-state.md. It is told only the edits in the order in which the relay took
 * them, who left, and who is host.
 */
#pragma once

#include "protocol/ipc.h"
#include "tests/sim/state/entity_list.h"

enum { MODEL_SEATS_MAX = 256 };

struct model {
	const struct schema *schema;
	const struct room_settings *settings;
	struct entity_list entities;
	uint64_t now_us, republish_until_us;
	uint16_t host, term;
	uint32_t era;
	bool awaits_host; /* it has not connected since a crash, and so is not named */
	struct model_seat {
		bool held, claims_term, given_since_crash;
		uint8_t role;
		uint16_t term;
		/* Whether its holder's avatar has been spawned, and then removed at `avatar_at`. */
		bool had_avatar, lost_avatar;
		struct point avatar_at;
		double min_reach, max_reach;
		uint64_t moved_us;
		uint64_t back_us; /* when it first was connected to a running room since a crash */
	} seats[MODEL_SEATS_MAX];
};

static inline uint16_t model_named_host(const struct model *model)
{
	return model->awaits_host ? NO_HOST : model->host;
}

/* The specification leaves a margin to the guards on movement, and to a few corner cases. */
enum expectation { MUST_APPLY, MAY_REFUSE, MUST_REFUSE };

static inline enum expectation stricter(enum expectation a, enum expectation b)
{
	return a > b ? a : b;
}

struct edit {
	uint8_t kind;
	bool malformed;
	uint16_t seat, term, known_owner;
	uint32_t mask;
	struct test_entity *before; /* in the model, or NULL */
	struct test_entity after;
};

/* model.c */
struct edit model_read_edit(const struct model *model, uint16_t seat, struct part item);
void model_apply(struct model *model, const struct edit *edit);
void model_note_departure(struct model *model, uint16_t seat);
unsigned model_parties(const struct model *model, uint16_t seat, uint16_t owner, bool is_host);
bool model_sees(const struct model *model, uint16_t seat, const struct test_entity *entity);
uint32_t model_readable(const struct model *model, uint16_t seat, const struct test_entity *entity);

/* The avatar that this SPAWN brings back, as it was when it was removed. Else its id is 0. */
struct test_entity model_removed_avatar(const struct model *model, const struct edit *edit);

/* The entity without what is hidden from the seat. */
struct test_entity model_view(const struct model *model, uint16_t seat,
			      const struct test_entity *entity);

/* oracle.c */
enum expectation oracle_expect(const struct model *model, const struct edit *edit);
bool model_is_blocked(const struct schema *schema, struct point point);

/* Brings the entity's bounds up to now, less what a move uses. */
void model_spend_reach(const struct model *model, struct test_entity *entity, double distance);
double point_distance(struct point a, struct point b);
