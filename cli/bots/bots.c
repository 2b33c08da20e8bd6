/* The loop that serves every bot, and the verdict at its end. */
#include "cli/bots/bots.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli/bots/bot.h"

enum { READY_BATCH = 256, SPARE_DESCRIPTORS = 64, SLEEP_US_MAX = 100 * US_PER_MS };

/* Apart from the bots, so that looking for those who are due touches little memory. */
struct alarm {
	uint64_t due_us;
	int descriptor; /* the one being watched, or -1 */
};

struct crowd {
	const struct bots_plan *plan;
	struct bots_verdict *verdict;
	unsigned count, present;
	struct bot *bots;
	struct alarm *alarms;
	const struct script *script;
	void **rooms;
	uint64_t next_due_us;
	int epoll;
};

static bool allow_descriptors(const struct crowd *crowd)
{
	struct rlimit limit;
	rlim_t needed = (rlim_t)crowd->count + SPARE_DESCRIPTORS;
	if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= needed)
		return true;
	struct rlimit raised = {.rlim_cur = needed, .rlim_max = MAX(limit.rlim_max, needed)};
	return setrlimit(RLIMIT_NOFILE, &raised) == 0 ||
	       verdict_fail(crowd->verdict,
			    "%u bots need %ju open files and %ju are allowed; raise `ulimit -Hn`",
			    crowd->count, (uintmax_t)needed, (uintmax_t)limit.rlim_max);
}

static bool fill_room(struct crowd *crowd, unsigned index)
{
	const struct bots_room *room = &crowd->plan->rooms[index];
	crowd->rooms[index] = crowd->script->open_room(room->ticket_count);
	if (!crowd->rooms[index])
		return verdict_fail(crowd->verdict, "bots could not start: %s", strerror(errno));
	for (unsigned i = 0; i < room->ticket_count; i++) {
		crowd->alarms[crowd->present].descriptor = -1;
		struct bot *bot = &crowd->bots[crowd->present++];
		*bot = (struct bot){.plan = crowd->plan,
				    .verdict = crowd->verdict,
				    .script = crowd->script,
				    .room = crowd->rooms[index]};
		if (!bot_start(bot, room->tickets[i]))
			return false;
	}
	return true;
}

static bool assemble(struct crowd *crowd)
{
	const struct bots_plan *plan = crowd->plan;
	if (!plan->room_count || !crowd->count || !plan->seconds)
		return verdict_fail(crowd->verdict, "bots need a ticket and a second to play");
	if (!plan->input_bytes || plan->input_bytes > TICKRELAY_INPUT_MAX)
		return verdict_fail(crowd->verdict, "input_bytes: %u is outside 1..%d",
				    plan->input_bytes, TICKRELAY_INPUT_MAX);
	if (!allow_descriptors(crowd))
		return false;
	crowd->bots = calloc(crowd->count, sizeof *crowd->bots);
	crowd->alarms = calloc(crowd->count, sizeof *crowd->alarms);
	crowd->rooms = calloc(plan->room_count, sizeof *crowd->rooms);
	crowd->epoll = epoll_create1(EPOLL_CLOEXEC);
	if (!crowd->bots || !crowd->alarms || !crowd->rooms || crowd->epoll < 0)
		return verdict_fail(crowd->verdict, "bots could not start: %s", strerror(errno));

	for (unsigned room = 0; room < plan->room_count; room++)
		if (!fill_room(crowd, room))
			return false;
	return true;
}

/* A socket that broke has been replaced, and the old descriptor left the set as it closed. */
static void watch(const struct crowd *crowd, unsigned index)
{
	int descriptor = tickrelay_socket_descriptor(crowd->bots[index].socket);
	if (descriptor == crowd->alarms[index].descriptor)
		return;
	struct epoll_event event = {.events = EPOLLIN, .data.u32 = index};
	if (epoll_ctl(crowd->epoll, EPOLL_CTL_ADD, descriptor, &event) != 0)
		verdict_fail(crowd->verdict, "a bot's socket can't be watched: %s",
			     strerror(errno));
	crowd->alarms[index].descriptor = descriptor;
}

static void serve(struct crowd *crowd, unsigned index)
{
	struct bot *bot = &crowd->bots[index];
	struct alarm *alarm = &crowd->alarms[index];
	if (bot->stage == BOT_GONE)
		return;
	alarm->due_us = bot_serve(bot);
	crowd->next_due_us = MIN(crowd->next_due_us, alarm->due_us);
	watch(crowd, index);
	if (bot->stage == BOT_GONE) {
		epoll_ctl(crowd->epoll, EPOLL_CTL_DEL, alarm->descriptor, NULL);
		crowd->present--;
	}
}

static void serve_due(struct crowd *crowd)
{
	uint64_t now_us = tickrelay_now_us();
	if (now_us < crowd->next_due_us)
		return;
	crowd->next_due_us = now_us + SLEEP_US_MAX;
	for (unsigned i = 0; i < crowd->count; i++)
		if (crowd->alarms[i].due_us <= now_us)
			serve(crowd, i);
		else
			crowd->next_due_us = MIN(crowd->next_due_us, crowd->alarms[i].due_us);
}

static void serve_readable(struct crowd *crowd)
{
	uint64_t now_us = tickrelay_now_us();
	uint64_t wait_us = crowd->next_due_us > now_us ? crowd->next_due_us - now_us : 0;
	struct epoll_event ready[READY_BATCH];
	int count = epoll_wait(crowd->epoll, ready, READY_BATCH, (int)howmany(wait_us, US_PER_MS));
	for (int i = 0; i < count; i++)
		serve(crowd, ready[i].data.u32);
}

static void send_home(struct crowd *crowd)
{
	verdict_fail(crowd->verdict, "stopped before the end");
	for (unsigned i = 0; i < crowd->count; i++) {
		bot_leave(&crowd->bots[i]);
		serve(crowd, i);
	}
}

static void play(struct crowd *crowd)
{
	bool stopped = false;
	while (crowd->present) {
		serve_readable(crowd);
		serve_due(crowd);
		if (!stopped && crowd->plan->stop && *crowd->plan->stop) {
			stopped = true;
			send_home(crowd);
		}
	}
}

static void disperse(struct crowd *crowd)
{
	for (unsigned i = 0; crowd->bots && i < crowd->count; i++)
		bot_finish(&crowd->bots[i]);
	for (unsigned i = 0; crowd->rooms && i < crowd->plan->room_count && crowd->rooms[i]; i++)
		crowd->script->close_room(crowd->rooms[i], crowd->verdict);
	free(crowd->bots);
	free(crowd->alarms);
	free(crowd->rooms);
	if (crowd->epoll >= 0)
		close(crowd->epoll);
}

bool bots_play(const struct bots_plan *plan, struct bots_verdict *verdict)
{
	struct crowd crowd = {.plan = plan, .verdict = verdict, .epoll = -1};
	crowd.script = plan->mode == BOTS_STATE ? &STATE_SCRIPT : &LOCKSTEP_SCRIPT;
	for (unsigned room = 0; room < plan->room_count; room++)
		crowd.count += plan->rooms[room].ticket_count;
	*verdict = (struct bots_verdict){.rooms = plan->room_count, .players = crowd.count};

	bool assembled = assemble(&crowd);
	if (assembled)
		play(&crowd);
	disperse(&crowd);

	if (verdict->inputs_lost || verdict->inputs_misplaced)
		verdict_fail(verdict, "%" PRIu64 " inputs were lost and %" PRIu64 " misplaced",
			     verdict->inputs_lost, verdict->inputs_misplaced);
	if (verdict->messages_lost || verdict->messages_misplaced)
		verdict_fail(verdict, "%" PRIu64 " messages were lost and %" PRIu64 " misplaced",
			     verdict->messages_lost, verdict->messages_misplaced);
	verdict->passed = !verdict->problem[0] && verdict->players_finished == verdict->players;
	return assembled;
}
