#include "control/fleet/session.h"

#include <assert.h>
#include <sodium.h>
#include <string.h>

#include "common/log.h"
#include "control/base/clock.h"
#include "protocol/numbers.h"

enum { SHA_TEXT_BYTES = 41 };

/* A session that has lasted is tried again at once: a flush ends it, though Redis is still there.
 */
enum { RETRY_MS = 200, LASTING_MS = 1000 };

/* A few flushes in a row go at once, as one room's migration needs. Further ones are paced. */
enum { FLUSH_EVERY_MS = 50, FLUSH_BURST = 4 };

/* A batch's keys and values, and what every script has. */
enum { WORDS_MAX = BATCH_ITEMS_MAX * (BATCH_ITEM_VALUES_MAX + 1) + 32 };

/* The build makes these from the .lua files. */
#define AS_DECLARATION(name) extern const char lua_##name[];
SCRIPTS(AS_DECLARATION)
#define AS_SOURCE(name) lua_##name,
static const char *const SOURCES[SCRIPT_COUNT] = {SCRIPTS(AS_SOURCE)};

struct redis_session {
	const struct config *config;
	const struct keyspace *keyspace;
	session_changed *changed;
	void *context;
	struct redis_connection *runner, *reader;
	struct event *retry, *flush;
	struct batch *batches[BATCH_SCRIPT_COUNT]; /* NULL if nothing waits */
	uint64_t flush_ms;                         /* when the next may be */
	/*
	 * Each script's last key, which never exists. While a Cluster moves the slot, it then turns
	 * away every script and not just some, so that none overtakes another.
	 */
	struct key absent;
	unsigned loaded;
	bool confirmed;
	uint64_t failed_ms;
	uint64_t first_serial, next_serial;
	char digests[SCRIPT_COUNT][SHA_TEXT_BYTES];
	struct error problem;
};

bool session_local_address(const struct redis_session *redis, struct address *address)
{
	return connection_local_address(redis->runner, address);
}

const struct keyspace *session_keys(const struct redis_session *redis)
{
	return redis->keyspace;
}

static bool session_is_up(const struct redis_session *redis)
{
	return redis->loaded == SCRIPT_COUNT;
}

const char *session_problem(const struct redis_session *redis)
{
	return redis->problem.text;
}

void session_confirm(struct redis_session *redis)
{
	log_info("Redis at %s: serving fleet %s as %s", redis->config->redis.url.shown,
		 redis->config->redis.fleet, redis->config->node.name);
	redis->problem.text[0] = '\0';
	redis->confirmed = true;
}

uint64_t session_own_serial(const struct redis_session *redis, uint64_t stored)
{
	return stored >= redis->first_serial && stored < redis->next_serial ? stored : 0;
}

static void flush(struct redis_session *redis);

void session_fail(struct redis_session *redis, const char *cause)
{
	struct error problem;
	fail(&problem, "%s", cause);
	if (strcmp(problem.text, redis->problem.text) != 0)
		log_warning("Redis at %s: %s", redis->config->redis.url.shown, problem.text);
	redis->problem = problem;

	bool has_lasted = redis->confirmed && monotonic_ms() - redis->failed_ms > LASTING_MS;
	redis->failed_ms = monotonic_ms();
	redis->loaded = 0;
	redis->confirmed = false;
	redis->changed(redis->context, false);
	connection_close(redis->runner);
	connection_close(redis->reader);
	flush(redis);
	timer_set(redis->retry, has_lasted ? 0 : RETRY_MS);
}

static void on_failure(void *context, const char *cause)
{
	session_fail(context, cause);
}

static void on_loaded(void *context, const redisReply *reply)
{
	struct redis_session *redis = context;
	if (!reply)
		return;
	format_into(redis->digests[redis->loaded++], SHA_TEXT_BYTES, "%s",
		    reply->str ? reply->str : "");
	if (!session_is_up(redis))
		return;
	connection_open(redis->reader);
	redis->changed(redis->context, true);
}

static void on_retry(void *context)
{
	struct redis_session *redis = context;
	connection_open(redis->runner);
	for (unsigned i = 0; i < SCRIPT_COUNT; i++)
		connection_set_up(redis->runner, WORDS("SCRIPT", "LOAD", SOURCES[i]), on_loaded,
				  redis);
}

static void on_flush_due(void *context)
{
	struct redis_session *redis = context;
	uint64_t burst_ms = monotonic_ms() - (uint64_t)FLUSH_BURST * FLUSH_EVERY_MS;
	redis->flush_ms = min(max(redis->flush_ms, burst_ms), monotonic_ms()) + FLUSH_EVERY_MS;
	flush(redis);
}

struct redis_session *session_new(struct event_base *loop, const struct config *config,
				  const struct keyspace *keyspace, session_changed *changed,
				  void *context)
{
	struct redis_session *redis = allocate_zeroed(sizeof *redis);
	*redis = (struct redis_session){
		.config = config,
		.keyspace = keyspace,
		.changed = changed,
		.context = context,
		.runner = connection_new(loop, config, on_failure, redis),
		.reader = connection_new(loop, config, on_failure, redis),
		.retry = timer_new(loop, on_retry, redis),
		.flush = timer_new(loop, on_flush_due, redis),
		.problem = {"not connected yet"},
	};
	/* At random, so that an earlier control's are not taken for this one's. */
	redis->first_serial = redis->next_serial = ((uint64_t)randombytes_random() << 31) + 1;
	format_into(redis->absent.name, KEY_NAME_BYTES, "%s:absent", keyspace->inbox.name);
	timer_set(redis->retry, 0);
	return redis;
}

static unsigned append(const char **words, unsigned count, const char **more)
{
	for (; *more; more++) {
		assert(count < WORDS_MAX);
		words[count++] = *more;
	}
	return count;
}

static void send_script(struct redis_session *redis, enum lua_script script, const char **keys,
			const char **values, redis_replied *replied, void *context)
{
	const char *words[WORDS_MAX + 1];
	char key_count[16];
	struct number_text serial = number_to_text(redis->next_serial++);
	struct number_text lost_after_ms =
		number_to_text((uint64_t)redis->config->node.lost_after_s * MS_PER_S);

	if (!session_is_up(redis)) {
		if (replied)
			replied(context, NULL);
		return;
	}
	unsigned head = append(words, 0, WORDS("EVALSHA", redis->digests[script], key_count));
	unsigned count = append(words, head, (const char **)redis->keyspace->script_keys);
	count = append(words, count, keys);
	count = append(words, count, WORDS(redis->absent.name));
	format_into(key_count, sizeof key_count, "%u", count - head);
	count = append(words, count,
		       WORDS(redis->config->node.name, CONSUMER_GROUP, lost_after_ms.text));
	count = append(words, count, values);
	/* The stored serial must stand until a heartbeat has told what was lost after it. */
	count = append(words, count, WORDS(redis->confirmed ? serial.text : ""));
	words[count] = NULL;
	connection_send(redis->runner, words, replied, context);
}

/* Takes a serial number for each batch script, so that an item knows its own in advance. */
static void flush(struct redis_session *redis)
{
	evtimer_del(redis->flush);
	for (enum lua_script script = 0; script < (unsigned)BATCH_SCRIPT_COUNT; script++) {
		struct batch *batch = redis->batches[script];
		redis->batches[script] = NULL;
		if (batch)
			send_script(redis, script, batch->keys, batch->values, batch_finish, batch);
		else
			redis->next_serial++;
	}
}

uint64_t session_run(struct redis_session *redis, enum lua_script script, const char **keys,
		     const char **values, redis_replied *replied, void *context)
{
	assert(script >= (unsigned)BATCH_SCRIPT_COUNT);
	if (session_is_up(redis))
		flush(redis);
	uint64_t serial = redis->next_serial;
	send_script(redis, script, keys, values, replied, context);
	return serial;
}

void session_run_ahead(struct redis_session *redis, enum lua_script script, const char **keys,
		       const char **values, redis_replied *replied, void *context)
{
	send_script(redis, script, keys, values, replied, context);
	redis->next_serial--;
}

uint64_t session_batch(struct redis_session *redis, enum lua_script script, struct batch_item item)
{
	assert(script < (unsigned)BATCH_SCRIPT_COUNT);
	uint64_t serial = redis->next_serial + script, now_ms = monotonic_ms();

	if (!session_is_up(redis)) {
		if (item.replied)
			item.replied(item.context, NULL);
		return serial;
	}
	if (!redis->batches[script])
		redis->batches[script] = allocate_zeroed(sizeof(struct batch));
	batch_add(redis->batches[script], &item);
	if (batch_is_full(redis->batches[script]))
		flush(redis);
	else if (!evtimer_pending(redis->flush, NULL))
		timer_set(redis->flush, (unsigned)(max(redis->flush_ms, now_ms) - now_ms));
	return serial;
}

void session_hurry(struct redis_session *redis)
{
	if (evtimer_pending(redis->flush, NULL))
		timer_set(redis->flush, 0);
}

void session_read(struct redis_session *redis, const char **words, redis_replied *replied,
		  void *context)
{
	connection_send(redis->reader, words, replied, context);
}

unsigned script_result(const redisReply *reply, const char **words)
{
	unsigned result = 0;
	while (words[result] && strcmp(words[result], reply_text(reply, 0)) != 0)
		result++;
	if (!words[result])
		log_warning("a script in Redis gave the unknown result \"%.32s\"; report this",
			    reply_text(reply, 0));
	return result;
}
