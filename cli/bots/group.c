#include "cli/bots/group.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

enum { CHECK_INTERVAL_US = 40 * US_PER_MS, FLAW_BYTES = 128 };

/* One more than there can be, so that a view with too many has one that is wrong. */
static size_t view_capacity(const struct party *party)
{
	return party->world.seats * BOTS_ENTITIES_EACH + 1;
}

static void party_free(struct party *party)
{
	free(party->world.things);
	free(party->walkers);
	free(party->ids);
	free(party->seen);
	free(party);
}

void *party_open(unsigned bot_count)
{
	errno = EINVAL;
	struct party *party = bot_count <= STATE_PLAYERS_MAX ? calloc(1, sizeof *party) : NULL;
	if (!party)
		return NULL;
	party->world.seats = bot_count;
	party->world.things = calloc(view_capacity(party), sizeof *party->world.things);
	party->walkers = calloc(bot_count, sizeof *party->walkers);
	party->ids = calloc(view_capacity(party), sizeof *party->ids);
	party->seen = calloc(view_capacity(party), sizeof *party->seen);
	if (party->world.things && party->walkers && party->ids && party->seen)
		return party;
	party_free(party);
	return NULL;
}

void party_close(void *room, struct bots_verdict *verdict)
{
	struct party *party = room;
	verdict->mismatched_rooms += party->outcome == PARTY_MISMATCHED;
	for (unsigned seat = 0; seat < party->world.seats; seat++)
		for (int channel = 0; channel < CHANNEL_COUNT; channel++)
			letters_close(&party->walkers[seat].letters[channel], verdict);
	party_free(party);
}

static struct view view_of(const struct party *party, const struct walker *walker)
{
	size_t count =
		tickrelay_list_entities(walker->bot->client, party->ids, view_capacity(party));
	struct view view = {.seat = walker->seat,
			    .is_host = bot_info(walker->bot).host == walker->seat,
			    .count = MIN(count, view_capacity(party)),
			    .things = party->seen};
	for (size_t i = 0; i < view.count; i++)
		party->seen[i] = walker_read(walker, party->ids[i]);
	return view;
}

/* A game that follows only events must know of the same entities. */
static bool events_match(const struct party *party, const struct walker *walker,
			 const struct view *view)
{
	size_t others = 0, announced = 0;
	for (size_t i = 0; i < view->count; i++) {
		if (view->things[i].owner == walker->seat)
			continue;
		int index = world_index(&party->world, view->things[i].id);
		if (isclr(walker->announced, index))
			return false;
		others++;
	}
	for (size_t i = 0; i < sizeof walker->announced; i++)
		announced += (size_t)__builtin_popcount(walker->announced[i]);
	return announced == others;
}

/* NULL if all is well with this bot. */
static const char *find_flaw(const struct party *party, struct walker *walker, uint64_t *compared,
			     char text[FLAW_BYTES])
{
	uint32_t id;
	struct view view = view_of(party, walker);
	const char *flaw = world_judge(&party->world, &view, &id);
	if (flaw) {
		snprintf(text, FLAW_BYTES, "entity %#x %s", id, flaw);
		return text;
	}
	*compared += view.count;
	if (!events_match(party, walker, &view))
		return "its ENTER and LEAVE events do not add up to its view";
	if (bot_info(walker->bot).inputs_queued)
		return "its edits are not acknowledged";
	for (int channel = 0; channel < CHANNEL_COUNT; channel++)
		if (!letters_are_in(&walker->letters[channel]))
			return "its reliable messages have not all arrived";
	return NULL;
}

static void check_all(struct party *party, struct bots_verdict *verdict, uint64_t waited_us)
{
	uint64_t compared = 0;
	for (unsigned seat = 0; seat < party->world.seats; seat++) {
		char text[FLAW_BYTES];
		const char *flaw = find_flaw(party, &party->walkers[seat], &compared, text);
		if (flaw && waited_us >= SETTLE_PATIENCE_S * US_PER_S) {
			bot_complain(party->walkers[seat].bot, "did not converge: ", flaw);
			party->outcome = PARTY_MISMATCHED;
		}
		if (flaw)
			return;
	}
	party->outcome = PARTY_CONVERGED;
	verdict->entities_compared += compared;
	verdict->longest_convergence_ms =
		MAX(verdict->longest_convergence_ms, waited_us / US_PER_MS);
}

static bool anyone_is_gone(const struct party *party)
{
	for (unsigned seat = 0; seat < party->world.seats; seat++) {
		const struct bot *bot = party->walkers[seat].bot;
		if (!bot || bot->stage >= BOT_LEAVING)
			return true;
	}
	return false;
}

void party_judge(struct party *party, struct bots_verdict *verdict)
{
	uint64_t now_us = tickrelay_now_us();
	if (party->outcome != PARTY_GOES_ON || !party->resting || now_us < party->next_check_us)
		return;
	if (anyone_is_gone(party))
		party->outcome = PARTY_ABANDONED;
	else if (party->resting == party->world.seats)
		check_all(party, verdict, now_us - MIN(party->rested_us, now_us));
	party->next_check_us = tickrelay_now_us() + CHECK_INTERVAL_US;
}
