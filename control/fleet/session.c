#include "control/fleet/session.h"

#include <assert.h>
#include <sodium.h>
#include <string.h>

#include "common/log.h"
#include "control/base/clock.h"

enum { RETRY_MS = 200, SHA_TEXT_BYTES = 41 };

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
	struct event *retry;
	/*
	 * Each script's last key, which never exists. While a Cluster moves the slot, it then turns
	 * away every script and not just some, so that none overtakes another.
	 */
	struct key absent;
	unsigned loaded;
	bool confirmed;
	uint64_t first_serial, next_serial;
	char digests[SCRIPT_COUNT][SHA_TEXT_BYTES];
	struct error problem;
};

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

uint64_t session_next_serial(const struct redis_session *redis)
{
	return redis->next_serial;
}

uint64_t session_own_serial(const struct redis_session *redis, uint64_t stored)
{
	return stored >= redis->first_serial && stored < redis->next_serial ? stored : 0;
}

void session_fail(struct redis_session *redis, const char *cause)
{
	struct error problem;
	fail(&problem, "%s", cause);
	if (strcmp(problem.text, redis->problem.text) != 0)
		log_warning("Redis at %s: %s", redis->config->redis.url.shown, problem.text);
	redis->problem = problem;

	redis->loaded = 0;
	redis->confirmed = false;
	redis->changed(redis->context, false);
	connection_close(redis->runner);
	connection_close(redis->reader);
	timer_set(redis->retry, RETRY_MS);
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

void session_run(struct redis_session *redis, enum lua_script script, const char **keys,
		 const char **values, redis_replied *replied, void *context)
{
	const char *words[WORDS_MAX + 1] = {0};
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
	append(words, count, WORDS(redis->confirmed ? serial.text : ""));
	connection_send(redis->runner, words, replied, context);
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
