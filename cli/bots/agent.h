/* A bot's two entities in a state room: an avatar that roams, and a marker that comes and goes. */
#pragma once

#include "cli/bots/bot.h"
#include "cli/bots/message_tracker.h"
#include "cli/bots/world.h"

enum property { POSITION, SCORE, SECRET, NOTE, PROPERTY_COUNT };

struct walker {
	struct bot *bot; /* NULL until it has joined */
	uint16_t seat;
	struct thing *avatar, *marker; /* in the room's world */
	unsigned map_side;
	uint32_t tick_hz, last_tick, ticks_played, draws;
	int properties[PROPERTY_COUNT];
	float target[2];
	bool resting;
	struct letters letters[CHANNEL_COUNT]; /* to the next seat */
	/* By the world's index: whether events have said that it is in sight. */
	uint8_t announced[STATE_PLAYERS_MAX * BOTS_ENTITIES_EACH / 8];
};

/* True on average `per_s` times a second, if asked once a tick. */
bool walker_feels_like(struct walker *walker, unsigned per_s);

/* Once the schema is here. False if it is not the bots' own. */
bool walker_appear(struct walker *walker);

/* One tick of play. */
void walker_roam(struct walker *walker);

/* One tick of getting clear of cell borders. True once it is. */
bool walker_halt(struct walker *walker);

/* An entity as this bot's client has it. */
struct thing walker_read(const struct walker *walker, uint32_t id);
