/* A bot in a state room: at each tick it moves, and perhaps writes to the next seat. */
#include <sys/param.h>

#include "cli/bots/group.h"

enum { MESSAGES_PER_S = 2 };

static void on_joined(struct bot *bot)
{
	struct bot_group *group = bot->room;
	tickrelay_info info = bot_info(bot);
	bot_set_timeout(bot, FRAME_TIMEOUT_S);
	if (bot->agent)
		return;
	if (!info.state_room || info.seat >= group->world.seats) {
		bot_fail(bot, "needs a state room whose first seats are the bots'", "");
		bot_leave(bot);
		return;
	}
	struct bot_entity *entities = &group->world.entities[info.seat * BOTS_ENTITIES_EACH];
	bot->frames_to_play =
		(uint32_t)MIN((uint64_t)bot->plan->seconds * info.tick_hz, UINT32_MAX);
	bot->agent = &group->agents[info.seat];
	*bot->agent = (struct agent){.bot = bot,
				     .seat = info.seat,
				     .avatar = &entities[0],
				     .marker = &entities[1],
				     .map_side = bots_map_side(group->world.seats),
				     .tick_hz = info.tick_hz};
	for (int channel = 0; channel < CHANNEL_COUNT; channel++)
		bot->agent->messages[channel] =
			(struct message_tracker){.sender = info.seat, .channel = channel};
}

static struct agent *previous_agent(const struct bot *bot)
{
	const struct bot_group *group = bot->room;
	return &group->agents[(bot->agent->seat + group->world.seats - 1) % group->world.seats];
}

static void send_message(struct bot *bot, struct message_tracker *tracker)
{
	const struct bot_group *group = bot->room;
	uint8_t payload[PAYLOAD_BYTES_MAX];
	uint16_t next_seat = (bot->agent->seat + 1) % group->world.seats;
	tickrelay_message message = {.size = sizeof message,
				     .channel = tracker->channel,
				     .to = TICKRELAY_TO_SEATS,
				     .seats = &next_seat,
				     .seat_count = 1,
				     .at_once = tracker->sent % 4 == 3,
				     .data = {payload, message_tracker_write(tracker, payload)}};
	tickrelay_status status = message.data.size ? tickrelay_send_message(bot->client, &message)
						    : TICKRELAY_NO_MEMORY;
	if (status == TICKRELAY_OK)
		tracker->sent++;
	else if (status != TICKRELAY_FULL)
		bot_fail(bot, "could not send a message: ", tickrelay_status_text(status));
}

static void on_message(struct bot *bot, const tickrelay_event *event)
{
	struct agent *sender = previous_agent(bot);
	if (event->seat == sender->seat && (unsigned)event->channel < CHANNEL_COUNT)
		message_tracker_note(&sender->messages[event->channel], event->data);
	else
		bot->results->messages_misplaced++;
}

static void excuse_messages(struct agent *sender)
{
	for (int channel = 0; channel < CHANNEL_COUNT; channel++)
		sender->messages[channel].excused = sender->messages[channel].sent;
}

static void on_entity_event(struct bot *bot, const tickrelay_event *event)
{
	const struct bot_group *group = bot->room;
	int index = world_index(&group->world, event->entity);
	if (index < 0 || index / BOTS_ENTITIES_EACH == bot->agent->seat)
		return;
	uint32_t secret = 0;
	tickrelay_get(bot->client, event->entity, bot->agent->properties[SECRET], &secret,
		      sizeof secret);
	if (secret)
		bot_fail(bot, "was shown a room-mate's secret", "");
	if (event->type == TICKRELAY_EVENT_ENTER) {
		setbit(bot->agent->announced, index);
		bot->results->entities_entered++;
	} else if (event->type == TICKRELAY_EVENT_LEAVE) {
		clrbit(bot->agent->announced, index);
		bot->results->entities_left++;
	}
}

static void on_roster(struct bot *bot, tickrelay_frame frame)
{
	tickrelay_entry entry = TICKRELAY_INIT(tickrelay_entry);
	while (tickrelay_next_entry(&frame, &entry))
		if (entry.type == TICKRELAY_ENTRY_PAUSED || entry.type == TICKRELAY_ENTRY_RESUMED) {
			struct bot_group *group = bot->room;
			bot->paused = entry.type == TICKRELAY_ENTRY_PAUSED;
			bot->last_frame_us = bot->timeout_at_us = 0;
			group->rested_us = tickrelay_now_us();
		}
}

static void on_event(struct bot *bot, const tickrelay_event *event)
{
	struct bot_group *group = bot->room;
	if (event->type == TICKRELAY_EVENT_JOINED)
		on_joined(bot);
	if (!bot->agent)
		return;
	switch (event->type) {
	case TICKRELAY_EVENT_SCHEMA:
		if (agent_spawn(bot->agent))
			group->spawned++;
		else
			bot_leave(bot);
		break;
	case TICKRELAY_EVENT_FRAME:
		on_roster(bot, event->frame);
		break;
	case TICKRELAY_EVENT_ENTER:
	case TICKRELAY_EVENT_CHANGE:
	case TICKRELAY_EVENT_LEAVE:
		on_entity_event(bot, event);
		break;
	case TICKRELAY_EVENT_REFUSED:
		bot->results->inputs_lost++;
		bot_fail(bot, "had an edit refused: ", tickrelay_fault_name(event->fault));
		group->outcome = GROUP_ABANDONED; /* what the bots wrote is no longer the truth */
		break;
	case TICKRELAY_EVENT_EMPTIED:
		bot->results->views_emptied++;
		break;
	case TICKRELAY_EVENT_MESSAGE:
		on_message(bot, event);
		break;
	case TICKRELAY_EVENT_MESSAGES_LOST:
		excuse_messages(bot->agent);
		excuse_messages(previous_agent(bot));
		break;
	default:
		break;
	}
}

static void play_tick(struct bot *bot)
{
	struct bot_group *group = bot->room;
	struct agent *agent = bot->agent;
	if (agent->ticks_played < bot->frames_to_play) {
		agent_move(agent);
		bool has_reader = group->spawned == group->world.seats && group->spawned > 1;
		for (int channel = 0; has_reader && channel < CHANNEL_COUNT; channel++)
			if (agent_chance(agent, MESSAGES_PER_S))
				send_message(bot, &agent->messages[channel]);
	} else if (!agent->resting && agent_stop(agent)) {
		agent->resting = true;
		group->resting++;
		group->rested_us = tickrelay_now_us();
	}
	group_check(group, bot->results);
}

static void after_events(struct bot *bot)
{
	const struct bot_group *group = bot->room;
	struct agent *agent = bot->agent;
	uint32_t tick = bot_info(bot).tick;
	if (agent && agent->avatar->id && tick != agent->last_tick && !bot->paused) {
		/* Ticks that were lost count as played, but a jump after a crash does not. */
		uint32_t passed = tick - agent->last_tick;
		agent->ticks_played += passed <= agent->tick_hz ? passed : 1;
		agent->last_tick = tick;
		bot->results->frames_received++;
		bot_note_stall(bot);
		bot_set_timeout(bot, FRAME_TIMEOUT_S);
		play_tick(bot);
	}
	if (group->outcome != GROUP_PLAYING) {
		bot->results->players_finished += group->outcome != GROUP_ABANDONED;
		bot_leave(bot);
	}
}

const struct bot_script STATE_SCRIPT = {.open_room = group_open,
					.close_room = group_close,
					.on_event = on_event,
					.after_events = after_events};
