/*
 * Holds one state room to the model while it runs: every edit's fate, every datagram to a seat, and
 * every client's events. The linker hands it the relay's calls: see meson.build.
 */
#pragma once

#include "tests/sim/state/model.h"
#include "tests/sim/world.h"

struct audit {
	struct match *match;
	struct schema schema;
	struct room_settings settings;
	uint8_t walls[WALL_CELLS_MAX / 8];
	/* A room may run on several nodes at once, across a partition. */
	struct audited_run {
		uint64_t boot_id, began_us;
		uint32_t epoch;
		struct model model;
	} runs[WORLD_NODES_MAX];
	struct model handover;
	bool counter_refused[MODEL_SEATS_MAX]; /* its last SPAWN was, as the model allowed */
	uint64_t updates_checked, takes[2];    /* granted and refused */
	uint64_t expectations[MUST_REFUSE + 1];
};

/* Creates the room, with no players yet. One audit at a time. */
struct audit *audit_start(struct world *world, const struct room_settings *settings,
			  const struct schema *schema, unsigned players);

/* Before world_free(). Does nothing if there is no audit. */
void audit_end(struct world *world);
struct audit *audit_of(const struct world *world);

/* Of the room as that node has it, or NULL. */
struct model *audit_model_on(const struct node *node);

/* Of the room on its owner. */
struct model *audit_model(const struct match *match);

/* Whether every client that is not closed has nothing queued, and sees what the model says. */
bool audit_views_agree(const struct match *match, bool explain);

/* Runs until they do, and fails with the first difference if they have not by then. */
void audit_await_agreement(const struct match *match, uint64_t limit_us);

/* wire.c: the world's tap. */
void wire_check(struct world *world, const struct address *to, struct bytes datagram);
