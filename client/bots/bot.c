#include "client/bots/bot.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

/* How long a bot waits. The first outlasts the default start barrier. */
enum {
	FRAME_PATIENCE_S = 60,
	RECONNECT_PATIENCE_S = 10,
	SETTLE_PATIENCE_S = 10,
	LEAVE_PATIENCE_S = 3,
};

static tickrelay_info info_of(const struct bot *bot)
{
	tickrelay_info info = TICKRELAY_INIT(tickrelay_info);
	tickrelay_get_info(bot->client, &info);
	return info;
}

static void complain(const struct bot *bot, const char *what, const char *detail)
{
	tickrelay_info info = info_of(bot);
	verdict_fail(bot->verdict, "%s in room %s, before frame %u: %s%s", info.player, info.room,
		     info.next_frame, what, detail);
}

static void wait_at_most(struct bot *bot, uint64_t seconds)
{
	bot->give_up_us = tickrelay_now_us() + seconds * US_PER_S;
}

bool bot_start(struct bot *bot, const char *ticket)
{
	tickrelay_status status = tickrelay_new(&bot->client, ticket, NULL);
	if (status == TICKRELAY_OK)
		status = tickrelay_socket_open(&bot->socket, bot->client);
	wait_at_most(bot, FRAME_PATIENCE_S);
	return status == TICKRELAY_OK ||
	       verdict_fail(bot->verdict, "a bot could not start: %s",
			    status == TICKRELAY_SYSTEM_ERROR ? strerror(errno)
							     : tickrelay_status_text(status));
}

void bot_leave(struct bot *bot)
{
	if (bot->stage >= BOT_LEAVING)
		return;
	tickrelay_leave(bot->client);
	bot->stage = BOT_LEAVING;
	wait_at_most(bot, LEAVE_PATIENCE_S);
}

static void send_input(struct bot *bot)
{
	if (bot->watches)
		return;
	struct ledger *ledger = &bot->ledger;
	uint8_t input[TICKRELAY_INPUT_MAX];
	game_make_input(input, ledger->input_bytes, ledger->seat, ledger->sent);
	tickrelay_status status = tickrelay_send_input(bot->client, input, ledger->input_bytes);
	if (status == TICKRELAY_OK) {
		ledger->sent++;
	} else if (status == TICKRELAY_FULL) {
		bot->verdict->inputs_refused++;
		complain(bot, "could not send an input a tick",
			 "; the link or the room's input_bytes_per_s is too slow for them");
	}
}

static void on_joined(struct bot *bot)
{
	wait_at_most(bot, FRAME_PATIENCE_S);
	if (bot->joined)
		return;
	tickrelay_info info = info_of(bot);
	bot->joined = true;
	bot->watches = info.role == TICKRELAY_SPECTATOR;
	bot->frames_to_play =
		(uint32_t)MIN((uint64_t)bot->plan->seconds * info.tick_hz, UINT32_MAX);
	bot->ledger = (struct ledger){.seat = info.seat, .input_bytes = bot->plan->input_bytes};
	/* One ahead of the frames, or a room that waits for inputs would never seal one. */
	send_input(bot);
}

static void check_agreement(struct bot *bot, uint32_t frame)
{
	enum agreement_result result = agreement_check(bot->agreement, frame, bot->game.hash);
	if (result != AGREED)
		complain(bot, result == DISAGREED ? "differs from a room-mate" : "out of memory",
			 "");
}

static void on_desync(struct bot *bot, uint32_t frame)
{
	bot->agreement->broken = true;
	complain(bot, "the relay found that state hashes differ", "");
	tickrelay_send_log(bot->client, frame, &bot->game, sizeof bot->game);
}

static void simulate(struct bot *bot, tickrelay_frame frame)
{
	bool snapshot_wanted = false;
	game_begin_frame(&bot->game, frame.number);
	tickrelay_entry entry = TICKRELAY_INIT(tickrelay_entry);
	while (tickrelay_next_entry(&frame, &entry)) {
		game_apply(&bot->game, &entry);
		ledger_note(&bot->ledger, &entry);
		snapshot_wanted |= entry.type == TICKRELAY_ENTRY_SNAPSHOT_WANTED;
		if (entry.type == TICKRELAY_ENTRY_PAUSED || entry.type == TICKRELAY_ENTRY_RESUMED)
			bot->paused = entry.type == TICKRELAY_ENTRY_PAUSED;
		if (entry.type == TICKRELAY_ENTRY_DESYNC)
			on_desync(bot, entry.frame);
	}
	check_agreement(bot, frame.number);
	tickrelay_report_hash(bot->client, frame.number, bot->game.hash);
	if (snapshot_wanted)
		tickrelay_offer_snapshot(bot->client, frame.number, &bot->game, sizeof bot->game);
}

static void note_stall(struct bot *bot)
{
	uint64_t now_us = tickrelay_now_us();
	if (bot->last_frame_us)
		bot->verdict->longest_stall_ms = MAX(bot->verdict->longest_stall_ms,
						     (now_us - bot->last_frame_us) / US_PER_MS);
	bot->last_frame_us = bot->paused ? 0 : now_us;
}

static void report_result(const struct bot *bot)
{
	char result[TICKRELAY_RESULT_MAX];
	int size = snprintf(result, sizeof result, "%016" PRIx64, bot->game.hash);
	tickrelay_report_result(bot->client, result, (size_t)size);
}

static void on_frame(struct bot *bot, tickrelay_frame frame)
{
	uint32_t accounted_for = bot->ledger.next;
	simulate(bot, frame);
	bot->verdict->frames_received++;
	note_stall(bot);

	if (bot->stage == BOT_PLAYING && frame.number + 1 < bot->frames_to_play) {
		send_input(bot);
		wait_at_most(bot, FRAME_PATIENCE_S);
	} else if (bot->stage == BOT_PLAYING) {
		report_result(bot);
		bot->stage = BOT_SETTLING;
		wait_at_most(bot, SETTLE_PATIENCE_S);
	} else if (bot->ledger.next != accounted_for || !bot->give_up_us) {
		wait_at_most(bot, SETTLE_PATIENCE_S);
	}
	if (bot->paused)
		bot->give_up_us = 0;
	if (bot->stage == BOT_SETTLING && bot->ledger.next == bot->ledger.sent) {
		bot->verdict->players_finished++;
		bot_leave(bot);
	}
}

static void on_snapshot(struct bot *bot, const tickrelay_event *event)
{
	if (event->data.size != sizeof bot->game) {
		complain(bot, "was given another game's snapshot", "");
		bot_leave(bot);
		return;
	}
	memcpy(&bot->game, event->data.data, sizeof bot->game);
	check_agreement(bot, event->frame.number);
	if (!bot->watches)
		bot->ledger.next = MIN(bot->game.inputs[bot->ledger.seat], bot->ledger.sent);
	bot->verdict->snapshots_loaded++;
}

static void on_event(struct bot *bot, const tickrelay_event *event)
{
	if (event->type == TICKRELAY_EVENT_CLOSED) {
		if (bot->stage < BOT_LEAVING)
			complain(bot, "lost its seat: ", tickrelay_reason_name(event->reason));
		bot->stage = BOT_GONE;
	}
	if (bot->stage >= BOT_LEAVING)
		return;
	if (event->type == TICKRELAY_EVENT_JOINED)
		on_joined(bot);
	else if (event->type == TICKRELAY_EVENT_FRAME)
		on_frame(bot, event->frame);
	else if (event->type == TICKRELAY_EVENT_SNAPSHOT)
		on_snapshot(bot, event);
	else if (event->type == TICKRELAY_EVENT_RECONNECTING)
		wait_at_most(bot, RECONNECT_PATIENCE_S);
}

static void give_up(struct bot *bot)
{
	if (bot->stage == BOT_LEAVING) {
		bot->stage = BOT_GONE;
		return;
	}
	note_stall(bot);
	complain(bot, "gave up waiting for ",
		 bot->stage == BOT_PLAYING ? "the relay" : "its last inputs to appear");
	bot_leave(bot);
}

uint64_t bot_serve(struct bot *bot)
{
	tickrelay_socket_pump(bot->socket);
	tickrelay_event event = TICKRELAY_INIT(tickrelay_event);
	while (tickrelay_next_event(bot->client, &event))
		on_event(bot, &event);
	if (bot->stage != BOT_GONE && bot->give_up_us && tickrelay_now_us() >= bot->give_up_us)
		give_up(bot);
	if (bot->stage == BOT_GONE)
		return UINT64_MAX;
	uint64_t deadline_us = tickrelay_deadline(bot->client);
	return bot->give_up_us ? MIN(deadline_us, bot->give_up_us) : deadline_us;
}

void bot_finish(struct bot *bot)
{
	if (!bot->client)
		return;
	tickrelay_info info = info_of(bot);
	bot->verdict->reconnects += info.reconnects;
	bot->verdict->datagrams_sent += info.datagrams_sent;
	bot->verdict->datagrams_received += info.datagrams_received;
	ledger_close(&bot->ledger, bot->verdict);
	tickrelay_socket_close(bot->socket);
	tickrelay_free(bot->client);
}
