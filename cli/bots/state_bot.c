/* A bot in a state room: at each tick it moves, and perhaps writes to the next seat. */
#include <sys/param.h>

#include "cli/bots/group.h"

enum { LETTERS_PER_S = 2 };

static void on_joined(struct bot *bot)
{
	struct party *party = bot->room;
	tickrelay_info info = bot_info(bot);
	bot_wait_at_most(bot, FRAME_PATIENCE_S);
	if (bot->walker)
		return;
	if (!info.state_room || info.seat >= party->world.seats) {
		bot_complain(bot, "needs a state room whose first seats are the bots'", "");
		bot_leave(bot);
		return;
	}
	struct thing *things = &party->world.things[info.seat * BOTS_ENTITIES_EACH];
	bot->frames_to_play =
		(uint32_t)MIN((uint64_t)bot->plan->seconds * info.tick_hz, UINT32_MAX);
	bot->walker = &party->walkers[info.seat];
	*bot->walker = (struct walker){.bot = bot,
				       .seat = info.seat,
				       .avatar = &things[0],
				       .marker = &things[1],
				       .map_side = bots_map_side(party->world.seats),
				       .tick_hz = info.tick_hz};
	for (int channel = 0; channel < CHANNEL_COUNT; channel++)
		bot->walker->letters[channel] =
			(struct letters){.sender = info.seat, .channel = channel};
}

static struct walker *previous_walker(const struct bot *bot)
{
	const struct party *party = bot->room;
	return &party->walkers[(bot->walker->seat + party->world.seats - 1) % party->world.seats];
}

static void send_letter(struct bot *bot, struct letters *letters)
{
	const struct party *party = bot->room;
	uint8_t letter[LETTER_BYTES_MAX];
	uint16_t next_seat = (bot->walker->seat + 1) % party->world.seats;
	tickrelay_message message = {.size = sizeof message,
				     .channel = letters->channel,
				     .to = TICKRELAY_TO_SEATS,
				     .seats = &next_seat,
				     .seat_count = 1,
				     .at_once = letters->sent % 4 == 3,
				     .data = {letter, letters_write(letters, letter)}};
	tickrelay_status status = message.data.size ? tickrelay_send_message(bot->client, &message)
						    : TICKRELAY_NO_MEMORY;
	if (status == TICKRELAY_OK)
		letters->sent++;
	else if (status != TICKRELAY_FULL)
		bot_complain(bot, "could not send a message: ", tickrelay_status_text(status));
}

static void on_message(struct bot *bot, const tickrelay_event *event)
{
	struct walker *sender = previous_walker(bot);
	if (event->seat == sender->seat && (unsigned)event->channel < CHANNEL_COUNT)
		letters_note(&sender->letters[event->channel], event->data);
	else
		bot->verdict->messages_misplaced++;
}

static void excuse_letters(struct walker *sender)
{
	for (int channel = 0; channel < CHANNEL_COUNT; channel++)
		sender->letters[channel].excused = sender->letters[channel].sent;
}

static void on_sighting(struct bot *bot, const tickrelay_event *event)
{
	const struct party *party = bot->room;
	int index = world_index(&party->world, event->entity);
	if (index < 0 || index / BOTS_ENTITIES_EACH == bot->walker->seat)
		return;
	uint32_t secret = 0;
	tickrelay_get(bot->client, event->entity, bot->walker->properties[SECRET], &secret,
		      sizeof secret);
	if (secret)
		bot_complain(bot, "was shown a room-mate's secret", "");
	if (event->type == TICKRELAY_EVENT_ENTER) {
		setbit(bot->walker->announced, index);
		bot->verdict->entities_entered++;
	} else if (event->type == TICKRELAY_EVENT_LEAVE) {
		clrbit(bot->walker->announced, index);
		bot->verdict->entities_left++;
	}
}

static void on_roster(struct bot *bot, tickrelay_frame frame)
{
	tickrelay_entry entry = TICKRELAY_INIT(tickrelay_entry);
	while (tickrelay_next_entry(&frame, &entry))
		if (entry.type == TICKRELAY_ENTRY_PAUSED || entry.type == TICKRELAY_ENTRY_RESUMED) {
			struct party *party = bot->room;
			bot->paused = entry.type == TICKRELAY_ENTRY_PAUSED;
			bot->last_frame_us = bot->give_up_us = 0;
			party->rested_us = tickrelay_now_us();
		}
}

static void on_event(struct bot *bot, const tickrelay_event *event)
{
	struct party *party = bot->room;
	if (event->type == TICKRELAY_EVENT_JOINED)
		on_joined(bot);
	if (!bot->walker)
		return;
	switch (event->type) {
	case TICKRELAY_EVENT_SCHEMA:
		if (walker_appear(bot->walker))
			party->appeared++;
		else
			bot_leave(bot);
		break;
	case TICKRELAY_EVENT_FRAME:
		on_roster(bot, event->frame);
		break;
	case TICKRELAY_EVENT_ENTER:
	case TICKRELAY_EVENT_CHANGE:
	case TICKRELAY_EVENT_LEAVE:
		on_sighting(bot, event);
		break;
	case TICKRELAY_EVENT_REFUSED:
		bot->verdict->inputs_lost++;
		bot_complain(bot, "had an edit refused: ", tickrelay_fault_name(event->fault));
		party->outcome = PARTY_ABANDONED; /* what the bots wrote is no longer the truth */
		break;
	case TICKRELAY_EVENT_EMPTIED:
		bot->verdict->views_emptied++;
		break;
	case TICKRELAY_EVENT_MESSAGE:
		on_message(bot, event);
		break;
	case TICKRELAY_EVENT_MESSAGES_LOST:
		excuse_letters(bot->walker);
		excuse_letters(previous_walker(bot));
		break;
	default:
		break;
	}
}

static void play_tick(struct bot *bot)
{
	struct party *party = bot->room;
	struct walker *walker = bot->walker;
	if (walker->ticks_played < bot->frames_to_play) {
		walker_roam(walker);
		bool has_reader = party->appeared == party->world.seats && party->appeared > 1;
		for (int channel = 0; has_reader && channel < CHANNEL_COUNT; channel++)
			if (walker_feels_like(walker, LETTERS_PER_S))
				send_letter(bot, &walker->letters[channel]);
	} else if (!walker->resting && walker_halt(walker)) {
		walker->resting = true;
		party->resting++;
		party->rested_us = tickrelay_now_us();
	}
	party_judge(party, bot->verdict);
}

static void after_events(struct bot *bot)
{
	const struct party *party = bot->room;
	struct walker *walker = bot->walker;
	uint32_t tick = bot_info(bot).tick;
	if (walker && walker->avatar->id && tick != walker->last_tick && !bot->paused) {
		/* Ticks that were lost count as played, but a jump after a crash does not. */
		uint32_t passed = tick - walker->last_tick;
		walker->ticks_played += passed <= walker->tick_hz ? passed : 1;
		walker->last_tick = tick;
		bot->verdict->frames_received++;
		bot_note_stall(bot);
		bot_wait_at_most(bot, FRAME_PATIENCE_S);
		play_tick(bot);
	}
	if (party->outcome != PARTY_GOES_ON) {
		bot->verdict->players_finished += party->outcome != PARTY_ABANDONED;
		bot_leave(bot);
	}
}

const struct script STATE_SCRIPT = {.open_room = party_open,
				    .close_room = party_close,
				    .on_event = on_event,
				    .after_events = after_events};
