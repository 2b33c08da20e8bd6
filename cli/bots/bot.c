#include "cli/bots/bot.h"

#include <assert.h>
#include <errno.h>
#include <string.h>
#include <sys/param.h>

tickrelay_info bot_info(const struct bot *bot)
{
	tickrelay_info info = TICKRELAY_INIT(tickrelay_info);
	tickrelay_get_info(bot->client, &info);
	return info;
}

void bot_fail(const struct bot *bot, const char *what, const char *detail)
{
	tickrelay_info info = bot_info(bot);
	results_fail(bot->results, "%s in room %s, %s %u: %s%s", info.player, info.room,
		     info.state_room ? "at tick" : "before frame",
		     info.state_room ? info.tick : info.next_frame, what, detail);
}

void bot_set_timeout(struct bot *bot, uint64_t seconds)
{
	bot->timeout_at_us = tickrelay_now_us() + seconds * US_PER_S;
}

void bot_note_stall(struct bot *bot)
{
	uint64_t now_us = tickrelay_now_us();
	if (bot->last_frame_us)
		bot->results->longest_stall_ms = MAX(bot->results->longest_stall_ms,
						     (now_us - bot->last_frame_us) / US_PER_MS);
	bot->last_frame_us = bot->paused ? 0 : now_us;
}

bool bot_start(struct bot *bot, const char *ticket)
{
	assert(bot->plan && bot->results && bot->script && bot->room && !bot->client);
	tickrelay_status status = tickrelay_new(&bot->client, ticket, NULL);
	if (status == TICKRELAY_OK)
		status = tickrelay_socket_open(&bot->socket, bot->client);
	bot_set_timeout(bot, FRAME_TIMEOUT_S);
	return status == TICKRELAY_OK ||
	       results_fail(bot->results, "a bot could not start: %s",
			    status == TICKRELAY_SYSTEM_ERROR ? strerror(errno)
							     : tickrelay_status_text(status));
}

void bot_leave(struct bot *bot)
{
	if (bot->stage >= BOT_LEAVING)
		return;
	tickrelay_leave(bot->client);
	bot->stage = BOT_LEAVING;
	bot_set_timeout(bot, LEAVE_TIMEOUT_S);
}

static void on_event(struct bot *bot, const tickrelay_event *event)
{
	if (event->type == TICKRELAY_EVENT_CLOSED) {
		if (bot->stage < BOT_LEAVING)
			bot_fail(bot, "lost its seat: ", tickrelay_reason_name(event->reason));
		bot->stage = BOT_GONE;
	}
	if (bot->stage >= BOT_LEAVING)
		return;
	if (event->type == TICKRELAY_EVENT_RECONNECTING)
		bot_set_timeout(bot, RECONNECT_TIMEOUT_S);
	else
		bot->script->on_event(bot, event);
}

static void time_out(struct bot *bot)
{
	if (bot->stage == BOT_LEAVING) {
		bot->stage = BOT_GONE;
		return;
	}
	bot_note_stall(bot);
	bot_fail(bot, "gave up waiting for ",
		 bot->stage == BOT_PLAYING ? "the relay" : "its last inputs to appear");
	bot_leave(bot);
}

uint64_t bot_serve(struct bot *bot)
{
	tickrelay_socket_pump(bot->socket);
	tickrelay_event event = TICKRELAY_INIT(tickrelay_event);
	while (tickrelay_next_event(bot->client, &event))
		on_event(bot, &event);
	if (bot->stage < BOT_LEAVING && bot->script->after_events)
		bot->script->after_events(bot);
	if (bot->stage != BOT_GONE && bot->timeout_at_us &&
	    tickrelay_now_us() >= bot->timeout_at_us)
		time_out(bot);
	if (bot->stage == BOT_GONE)
		return UINT64_MAX;
	uint64_t deadline_us = tickrelay_deadline(bot->client);
	return bot->timeout_at_us ? MIN(deadline_us, bot->timeout_at_us) : deadline_us;
}

void bot_finish(struct bot *bot)
{
	if (!bot->client)
		return;
	tickrelay_info info = bot_info(bot);
	bot->results->reconnects += info.reconnects;
	bot->results->datagrams_sent += info.datagrams_sent;
	bot->results->datagrams_received += info.datagrams_received;
	if (bot->script->finish)
		bot->script->finish(bot);
	tickrelay_socket_close(bot->socket);
	tickrelay_free(bot->client);
}
