/* One bot: a client and its socket, and the script that plays through them. */
#pragma once

#include "cli/bots/checks.h"
#include "cli/bots/game.h"

/* How long a bot waits. The first outlasts the default start barrier. */
enum {
	FRAME_TIMEOUT_S = 60,
	RECONNECT_TIMEOUT_S = 10,
	SETTLE_TIMEOUT_S = 10,
	LEAVE_TIMEOUT_S = 3,
};

enum bot_stage {
	BOT_PLAYING,
	BOT_SETTLING, /* the last frame is played; its last inputs have yet to appear */
	BOT_LEAVING,
	BOT_GONE,
};

struct bot {
	const struct bots_plan *plan;
	struct bots_results *results;
	const struct bot_script *script;
	void *room; /* the script's, shared with room-mates */

	tickrelay_client *client;
	tickrelay_socket *socket;
	enum bot_stage stage;
	bool joined, paused;
	uint32_t frames_to_play;
	uint64_t last_frame_us; /* 0 while a wait for a frame is no stall */
	uint64_t timeout_at_us;

	/* In lockstep: */
	bool is_spectator;
	struct input_tracker inputs;
	struct game game;

	struct agent *agent; /* in a state room, once joined */
};

/* What bots do in rooms of one mode. */
struct bot_script {
	void *(*open_room)(unsigned bot_count);
	void (*close_room)(void *room, struct bots_results *results);
	void (*on_event)(struct bot *bot, const tickrelay_event *event);
	void (*after_events)(struct bot *bot); /* may be NULL */
	void (*finish)(struct bot *bot);       /* may be NULL */
};

extern const struct bot_script LOCKSTEP_SCRIPT, STATE_SCRIPT;

/* The first four fields must be set, and the rest zero. */
bool bot_start(struct bot *bot, const char *ticket);

/* Pumps and plays what has come. Returns when to call again if nothing arrives before. */
uint64_t bot_serve(struct bot *bot);

void bot_leave(struct bot *bot);

/* Adds the bot's figures to the results and frees what it holds, even if it never started. */
void bot_finish(struct bot *bot);

/* For scripts. */
tickrelay_info bot_info(const struct bot *bot);
void bot_fail(const struct bot *bot, const char *what, const char *detail);
void bot_set_timeout(struct bot *bot, uint64_t seconds);
void bot_note_stall(struct bot *bot);
