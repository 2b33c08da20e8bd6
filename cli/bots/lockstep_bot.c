/* A bot in a lockstep room: it sends an input a tick, and simulates every frame. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli/bots/bot.h"

static void send_input(struct bot *bot)
{
	if (bot->is_spectator)
		return;
	struct input_tracker *inputs = &bot->inputs;
	uint8_t input[TICKRELAY_INPUT_MAX];
	game_make_input(input, inputs->input_bytes, inputs->seat, inputs->sent);
	tickrelay_status status = tickrelay_send_input(bot->client, input, inputs->input_bytes);
	if (status == TICKRELAY_OK) {
		inputs->sent++;
	} else if (status == TICKRELAY_FULL) {
		bot->results->inputs_refused++;
		bot_fail(bot, "could not send an input a tick",
			 "; the link or the room's input_bytes_per_s is too slow for them");
	}
}

static void on_joined(struct bot *bot)
{
	bot_set_timeout(bot, FRAME_TIMEOUT_S);
	if (bot->joined)
		return;
	tickrelay_info info = bot_info(bot);
	bot->joined = true;
	bot->is_spectator = info.role == TICKRELAY_SPECTATOR;
	bot->frames_to_play =
		(uint32_t)MIN((uint64_t)bot->plan->seconds * info.tick_hz, UINT32_MAX);
	bot->inputs =
		(struct input_tracker){.seat = info.seat, .input_bytes = bot->plan->input_bytes};
	/* One ahead of the frames, or a room that waits for inputs would never seal one. */
	send_input(bot);
}

static void check_agreement(struct bot *bot, uint32_t frame)
{
	enum agreement_result result = agreement_check(bot->room, frame, bot->game.hash);
	if (result != AGREED)
		bot_fail(bot, result == DISAGREED ? "differs from a room-mate" : "out of memory",
			 "");
}

static void on_desync(struct bot *bot, uint32_t frame)
{
	struct agreement *agreement = bot->room;
	agreement->broken = true;
	bot_fail(bot, "the relay found that state hashes differ", "");
	tickrelay_send_log(bot->client, frame, &bot->game, sizeof bot->game);
}

static void simulate(struct bot *bot, tickrelay_frame frame)
{
	bool snapshot_wanted = false;
	game_begin_frame(&bot->game, frame.number);
	tickrelay_entry entry = TICKRELAY_INIT(tickrelay_entry);
	while (tickrelay_next_entry(&frame, &entry)) {
		game_apply(&bot->game, &entry);
		input_tracker_note(&bot->inputs, &entry);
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

static void report_result(const struct bot *bot)
{
	char result[TICKRELAY_RESULT_MAX];
	int size = snprintf(result, sizeof result, "%016" PRIx64, bot->game.hash);
	tickrelay_report_result(bot->client, result, (size_t)size);
}

static void on_frame(struct bot *bot, tickrelay_frame frame)
{
	uint32_t accounted_for = bot->inputs.next;
	simulate(bot, frame);
	bot->results->frames_received++;
	bot_note_stall(bot);

	if (bot->stage == BOT_PLAYING && frame.number + 1 < bot->frames_to_play) {
		send_input(bot);
		bot_set_timeout(bot, FRAME_TIMEOUT_S);
	} else if (bot->stage == BOT_PLAYING) {
		report_result(bot);
		bot->stage = BOT_SETTLING;
		bot_set_timeout(bot, SETTLE_TIMEOUT_S);
	} else if (bot->inputs.next != accounted_for || !bot->timeout_at_us) {
		bot_set_timeout(bot, SETTLE_TIMEOUT_S);
	}
	if (bot->paused)
		bot->timeout_at_us = 0;
	if (bot->stage == BOT_SETTLING && bot->inputs.next == bot->inputs.sent) {
		bot->results->players_finished++;
		bot_leave(bot);
	}
}

static void on_snapshot(struct bot *bot, const tickrelay_event *event)
{
	if (event->data.size != sizeof bot->game) {
		bot_fail(bot, "was given another game's snapshot", "");
		bot_leave(bot);
		return;
	}
	memcpy(&bot->game, event->data.data, sizeof bot->game);
	check_agreement(bot, event->frame.number);
	if (!bot->is_spectator)
		bot->inputs.next = MIN(bot->game.inputs[bot->inputs.seat], bot->inputs.sent);
	bot->results->snapshots_loaded++;
}

static void on_event(struct bot *bot, const tickrelay_event *event)
{
	if (event->type == TICKRELAY_EVENT_JOINED)
		on_joined(bot);
	else if (event->type == TICKRELAY_EVENT_FRAME)
		on_frame(bot, event->frame);
	else if (event->type == TICKRELAY_EVENT_SNAPSHOT)
		on_snapshot(bot, event);
}

static void finish(struct bot *bot)
{
	input_tracker_close(&bot->inputs, bot->results);
}

static void *open_room(unsigned bot_count)
{
	(void)bot_count;
	return calloc(1, sizeof(struct agreement));
}

static void close_room(void *room, struct bots_results *results)
{
	struct agreement *agreement = room;
	results->mismatched_rooms += agreement->broken;
	free(agreement->hashes);
	free(agreement);
}

const struct bot_script LOCKSTEP_SCRIPT = {
	.open_room = open_room, .close_room = close_room, .on_event = on_event, .finish = finish};
