#include "cli/bots/group.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

enum { CHECK_INTERVAL_US = 40 * US_PER_MS, MISMATCH_BYTES = 128 };

/* One more than there can be, so that a view with too many has one that is wrong. */
static size_t view_capacity(const struct bot_group *group)
{
	return group->world.seats * BOTS_ENTITIES_EACH + 1;
}

static void group_free(struct bot_group *group)
{
	free(group->world.entities);
	free(group->agents);
	free(group->ids);
	free(group->seen);
	free(group);
}

void *group_open(unsigned bot_count)
{
	errno = EINVAL;
	struct bot_group *group = bot_count <= STATE_PLAYERS_MAX ? calloc(1, sizeof *group) : NULL;
	if (!group)
		return NULL;
	group->world.seats = bot_count;
	group->world.entities = calloc(view_capacity(group), sizeof *group->world.entities);
	group->agents = calloc(bot_count, sizeof *group->agents);
	group->ids = calloc(view_capacity(group), sizeof *group->ids);
	group->seen = calloc(view_capacity(group), sizeof *group->seen);
	if (group->world.entities && group->agents && group->ids && group->seen)
		return group;
	group_free(group);
	return NULL;
}

void group_close(void *room, struct bots_results *results)
{
	struct bot_group *group = room;
	results->mismatched_rooms += group->outcome == GROUP_MISMATCHED;
	for (unsigned seat = 0; seat < group->world.seats; seat++)
		for (int channel = 0; channel < CHANNEL_COUNT; channel++)
			message_tracker_close(&group->agents[seat].messages[channel], results);
	group_free(group);
}

static struct bot_view view_of(const struct bot_group *group, const struct agent *agent)
{
	size_t count =
		tickrelay_list_entities(agent->bot->client, group->ids, view_capacity(group));
	struct bot_view view = {.seat = agent->seat,
				.is_host = bot_info(agent->bot).host == agent->seat,
				.count = MIN(count, view_capacity(group)),
				.entities = group->seen};
	for (size_t i = 0; i < view.count; i++)
		group->seen[i] = agent_read(agent, group->ids[i]);
	return view;
}

/* A game that follows only events must know of the same entities. */
static bool events_match(const struct bot_group *group, const struct agent *agent,
			 const struct bot_view *view)
{
	size_t others = 0, announced = 0;
	for (size_t i = 0; i < view->count; i++) {
		if (view->entities[i].owner == agent->seat)
			continue;
		int index = world_index(&group->world, view->entities[i].id);
		if (isclr(agent->announced, index))
			return false;
		others++;
	}
	for (size_t i = 0; i < sizeof agent->announced; i++)
		announced += (size_t)__builtin_popcount(agent->announced[i]);
	return announced == others;
}

/* NULL if all is well with this bot. */
static const char *find_mismatch(const struct bot_group *group, struct agent *agent,
				 uint64_t *compared, char text[MISMATCH_BYTES])
{
	uint32_t id;
	struct bot_view view = view_of(group, agent);
	const char *mismatch = world_check_view(&group->world, &view, &id);
	if (mismatch) {
		snprintf(text, MISMATCH_BYTES, "entity %#x %s", id, mismatch);
		return text;
	}
	*compared += view.count;
	if (!events_match(group, agent, &view))
		return "its ENTER and LEAVE events do not add up to its view";
	if (bot_info(agent->bot).inputs_queued)
		return "its edits are not acknowledged";
	for (int channel = 0; channel < CHANNEL_COUNT; channel++)
		if (!message_tracker_is_complete(&agent->messages[channel]))
			return "its reliable messages have not all arrived";
	return NULL;
}

static void check_all(struct bot_group *group, struct bots_results *results, uint64_t waited_us)
{
	uint64_t compared = 0;
	for (unsigned seat = 0; seat < group->world.seats; seat++) {
		char text[MISMATCH_BYTES];
		const char *mismatch = find_mismatch(group, &group->agents[seat], &compared, text);
		if (mismatch && waited_us >= SETTLE_TIMEOUT_S * US_PER_S) {
			bot_fail(group->agents[seat].bot, "did not converge: ", mismatch);
			group->outcome = GROUP_MISMATCHED;
		}
		if (mismatch)
			return;
	}
	group->outcome = GROUP_CONVERGED;
	results->entities_compared += compared;
	results->longest_convergence_ms =
		MAX(results->longest_convergence_ms, waited_us / US_PER_MS);
}

static bool anyone_is_gone(const struct bot_group *group)
{
	for (unsigned seat = 0; seat < group->world.seats; seat++) {
		const struct bot *bot = group->agents[seat].bot;
		if (!bot || bot->stage >= BOT_LEAVING)
			return true;
	}
	return false;
}

void group_check(struct bot_group *group, struct bots_results *results)
{
	uint64_t now_us = tickrelay_now_us();
	if (group->outcome != GROUP_PLAYING || !group->resting || now_us < group->next_check_us)
		return;
	if (anyone_is_gone(group))
		group->outcome = GROUP_ABANDONED;
	else if (group->resting == group->world.seats)
		check_all(group, results, now_us - MIN(group->rested_us, now_us));
	group->next_check_us = tickrelay_now_us() + CHECK_INTERVAL_US;
}
