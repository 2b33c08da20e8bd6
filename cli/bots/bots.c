/* The loop that serves every bot, and the results at its end. */
#include "cli/bots/bots.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli/bots/bot.h"

enum { READY_BATCH = 256, SPARE_DESCRIPTORS = 64, SLEEP_US_MAX = 100 * US_PER_MS };

/* Apart from the bots, so that looking for those who are due touches little memory. */
struct bot_timer {
	uint64_t due_us;
	int descriptor; /* the one being watched, or -1 */
};

struct bot_pool {
	const struct bots_plan *plan;
	struct bots_results *results;
	unsigned room_count, count, present;
	struct bot *bots;
	struct bot_timer *timers;
	const struct bot_script *script;
	void **rooms;
	uint64_t next_due_us;
	int epoll;
};

static volatile sig_atomic_t stop_asked;

static void on_stop_signal(int number)
{
	(void)number;
	stop_asked = 1;
}

static json_t *tickets_of(const struct bots_plan *plan, size_t room)
{
	return json_object_get(json_array_get(plan->rooms, room), "tickets");
}

static bool allow_descriptors(const struct bot_pool *pool)
{
	struct rlimit limit;
	rlim_t needed = (rlim_t)pool->count + SPARE_DESCRIPTORS;
	if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
		return true;
	/* As many as are allowed, since a bot that falls back to TCP takes a second one. */
	struct rlimit raised = {MAX(limit.rlim_max, needed), MAX(limit.rlim_max, needed)};
	return setrlimit(RLIMIT_NOFILE, &raised) == 0 ||
	       results_fail(pool->results,
			    "%u bots need %ju open files and %ju are allowed; raise `ulimit -Hn`",
			    pool->count, (uintmax_t)needed, (uintmax_t)limit.rlim_max);
}

static bool fill_room(struct bot_pool *pool, unsigned index)
{
	json_t *tickets = tickets_of(pool->plan, index);
	pool->rooms[index] = pool->script->open_room((unsigned)json_object_size(tickets));
	if (!pool->rooms[index])
		return results_fail(pool->results, "bots could not start: %s", strerror(errno));
	for (void *at = json_object_iter(tickets); at; at = json_object_iter_next(tickets, at)) {
		pool->timers[pool->present].descriptor = -1;
		struct bot *bot = &pool->bots[pool->present++];
		*bot = (struct bot){.plan = pool->plan,
				    .results = pool->results,
				    .script = pool->script,
				    .room = pool->rooms[index]};
		if (!bot_start(bot, json_string_value(json_object_iter_value(at))))
			return false;
	}
	return true;
}

static bool start_all(struct bot_pool *pool)
{
	if (!pool->count)
		return results_fail(pool->results, "bots need a ticket and a second to play");
	if (!allow_descriptors(pool))
		return false;
	pool->bots = calloc(pool->count, sizeof *pool->bots);
	pool->timers = calloc(pool->count, sizeof *pool->timers);
	pool->rooms = calloc(pool->room_count, sizeof *pool->rooms);
	pool->epoll = epoll_create1(EPOLL_CLOEXEC);
	if (!pool->bots || !pool->timers || !pool->rooms || pool->epoll < 0)
		return results_fail(pool->results, "bots could not start: %s", strerror(errno));

	for (unsigned room = 0; room < pool->room_count; room++)
		if (!fill_room(pool, room))
			return false;
	return true;
}

/* The descriptor changes with the carrier. The old one may be closed, and then has left the set. */
static void watch(const struct bot_pool *pool, unsigned index)
{
	int descriptor = tickrelay_socket_descriptor(pool->bots[index].socket);
	if (descriptor == pool->timers[index].descriptor)
		return;
	epoll_ctl(pool->epoll, EPOLL_CTL_DEL, pool->timers[index].descriptor, NULL);
	struct epoll_event event = {.events = EPOLLIN, .data.u32 = index};
	if (epoll_ctl(pool->epoll, EPOLL_CTL_ADD, descriptor, &event) != 0)
		results_fail(pool->results, "a bot's socket can't be watched: %s", strerror(errno));
	pool->timers[index].descriptor = descriptor;
}

static void serve(struct bot_pool *pool, unsigned index)
{
	struct bot *bot = &pool->bots[index];
	struct bot_timer *timer = &pool->timers[index];
	if (bot->stage == BOT_GONE)
		return;
	timer->due_us = bot_serve(bot);
	pool->next_due_us = MIN(pool->next_due_us, timer->due_us);
	watch(pool, index);
	if (bot->stage == BOT_GONE) {
		epoll_ctl(pool->epoll, EPOLL_CTL_DEL, timer->descriptor, NULL);
		pool->present--;
	}
}

static void serve_due(struct bot_pool *pool)
{
	uint64_t now_us = tickrelay_now_us();
	if (now_us < pool->next_due_us)
		return;
	pool->next_due_us = now_us + SLEEP_US_MAX;
	for (unsigned i = 0; i < pool->count; i++)
		if (pool->timers[i].due_us <= now_us)
			serve(pool, i);
		else
			pool->next_due_us = MIN(pool->next_due_us, pool->timers[i].due_us);
}

static void serve_readable(struct bot_pool *pool)
{
	uint64_t now_us = tickrelay_now_us();
	uint64_t wait_us = pool->next_due_us > now_us ? pool->next_due_us - now_us : 0;
	struct epoll_event ready[READY_BATCH];
	int count = epoll_wait(pool->epoll, ready, READY_BATCH, (int)howmany(wait_us, US_PER_MS));
	for (int i = 0; i < count; i++)
		serve(pool, ready[i].data.u32);
}

static void stop_all(struct bot_pool *pool)
{
	results_fail(pool->results, "stopped before the end");
	for (unsigned i = 0; i < pool->count; i++) {
		bot_leave(&pool->bots[i]);
		serve(pool, i);
	}
}

static void play(struct bot_pool *pool)
{
	bool stopped = false;
	while (pool->present) {
		serve_readable(pool);
		serve_due(pool);
		if (!stopped && stop_asked) {
			stopped = true;
			stop_all(pool);
		}
	}
}

static void finish_all(struct bot_pool *pool)
{
	for (unsigned i = 0; pool->bots && i < pool->count; i++)
		bot_finish(&pool->bots[i]);
	for (unsigned i = 0; pool->rooms && i < pool->room_count && pool->rooms[i]; i++)
		pool->script->close_room(pool->rooms[i], pool->results);
	free(pool->bots);
	free(pool->timers);
	free(pool->rooms);
	if (pool->epoll >= 0)
		close(pool->epoll);
}

bool bots_play(const struct bots_plan *plan, struct bots_results *results)
{
	assert(plan->seconds && plan->input_bytes >= 1 && plan->input_bytes <= TICKRELAY_INPUT_MAX);
	struct bot_pool pool = {.plan = plan, .results = results, .epoll = -1};
	pool.script = plan->mode == BOTS_STATE ? &STATE_SCRIPT : &LOCKSTEP_SCRIPT;
	for (; pool.room_count < json_array_size(plan->rooms); pool.room_count++)
		pool.count += json_object_size(tickets_of(plan, pool.room_count));
	*results = (struct bots_results){.rooms = pool.room_count, .players = pool.count};

	signal(SIGINT, on_stop_signal);
	signal(SIGTERM, on_stop_signal);
	bool started = start_all(&pool);
	if (started)
		play(&pool);
	finish_all(&pool);

	if (results->inputs_lost || results->inputs_misplaced)
		results_fail(results, "%" PRIu64 " inputs were lost and %" PRIu64 " misplaced",
			     results->inputs_lost, results->inputs_misplaced);
	if (results->messages_lost || results->messages_misplaced)
		results_fail(results, "%" PRIu64 " messages were lost and %" PRIu64 " misplaced",
			     results->messages_lost, results->messages_misplaced);
	results->passed = !results->problem[0] && results->players_finished == results->players;
	return started;
}
