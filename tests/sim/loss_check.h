/*
 * Watches a fleet, and fails if its room is lost though it could have been taken over, or is
 * reported lost though it plays on or has ended. It judges by the engines and the clients, and not
 * by what control believes.
 */
#pragma once

#include "tests/sim/fleet.h"

/* Why a room that nobody runs cannot be taken over. An outage of Redis is no such reason. */
enum obstacle {
	OBSTACLE_NONE,
	OBSTACLE_NO_SPACE,   /* on any node that is in touch with Redis and a player */
	OBSTACLE_NO_CONTACT, /* no player is awake and in touch with a node that it knows of */
	OBSTACLE_PARTITION,  /* the node that is to adopt it is cut off from Redis */
	OBSTACLE_COUNT,
};

struct loss_check {
	enum obstacle lost_to; /* OBSTACLE_NONE while the room is not lost */
	/* What a partition excuses: a `relay_lost`, or a player's refusal, for a room that is
	 * there. */
	unsigned false_reports, false_refusals;
	bool has_come_back; /* after its loss, with a node that was cut off */
	unsigned records_put_back, records_from_players;
	unsigned long_waits; /* takeovers that came later than `lost_after_s` */

	unsigned losses_seen, refusals_seen;
	bool was_missing; /* at the last step, Redis had no record */
	bool was_listed;  /* at the last step, Redis named the node that runs the room */
	uint64_t checked_us, ran_us;
	uint64_t forgotten_us; /* when neither a node nor Redis last knew of the room */
	bool is_disbelieved[WORLD_PLAYERS_MAX];
	uint64_t hidden_us;   /* when Redis last lacked the record because of a partition */
	uint64_t unlisted_us; /* for which Redis has lacked a run that could have told it */
	/* Since the room last ran, while Redis was up. */
	uint64_t waited_us[OBSTACLE_COUNT];
	uint64_t unhindered_us; /* in a row */
};

void loss_check_start(struct loss_check *check, struct fleet *fleet);

/* Whether the room is lost, or some of its players have been told so. */
bool loss_check_is_over(const struct loss_check *check);

/* Whether some engine has the room open. */
bool loss_check_room_runs(const struct fleet *fleet);

bool loss_check_all_have_left(const struct world *world);
