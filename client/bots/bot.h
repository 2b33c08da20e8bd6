/* One bot: a client, its socket and its copy of the game. */
#pragma once

#include "client/bots/game.h"
#include "client/bots/judge.h"

enum bot_stage {
	BOT_PLAYING,
	BOT_SETTLING, /* the last frame is played; its last inputs have yet to appear */
	BOT_LEAVING,
	BOT_GONE,
};

struct bot {
	const struct bots_plan *plan;
	struct bots_verdict *verdict;
	struct agreement *agreement; /* its room's */

	tickrelay_client *client;
	tickrelay_socket *socket;
	enum bot_stage stage;
	bool joined, watches, paused;
	uint32_t frames_to_play;
	uint64_t last_frame_us; /* 0 while a wait for a frame is no stall */
	uint64_t give_up_us;
	struct ledger ledger;
	struct game game;
};

/* The first three fields must be set, and the rest zero. */
bool bot_start(struct bot *bot, const char *ticket);

/* Pumps and plays what has come. Returns when to call again if nothing arrives before. */
uint64_t bot_serve(struct bot *bot);

void bot_leave(struct bot *bot);

/* Adds the bot's figures to the verdict and frees what it holds, even if it never started. */
void bot_finish(struct bot *bot);
