/* A bot's two entities in a state room: an avatar that moves, and a marker that comes and goes. */
#pragma once

#include "cli/bots/bot.h"
#include "cli/bots/message_tracker.h"
#include "cli/bots/world.h"

enum bot_property { POSITION, SCORE, SECRET, NOTE, PROPERTY_COUNT };

struct agent {
	struct bot *bot; /* NULL until it has joined */
	uint16_t seat;
	struct bot_entity *avatar, *marker; /* in the room's world */
	unsigned map_side;
	uint32_t tick_hz, last_tick, ticks_played, draws;
	int properties[PROPERTY_COUNT];
	float target[2];
	bool resting;
	struct message_tracker messages[CHANNEL_COUNT]; /* to the next seat */
	/* By the world's index: whether events have said that it is in sight. */
	uint8_t announced[STATE_PLAYERS_MAX * BOTS_ENTITIES_EACH / 8];
};

/* True on average `per_s` times a second, if asked once a tick. */
bool agent_chance(struct agent *agent, unsigned per_s);

/* Once the schema is here. False if it is not the bots' own. */
bool agent_spawn(struct agent *agent);

/* One tick of play. */
void agent_move(struct agent *agent);

/* One tick of getting clear of cell borders. True once it is. */
bool agent_stop(struct agent *agent);

/* An entity as this bot's client has it. */
struct bot_entity agent_read(const struct agent *agent, uint32_t id);
