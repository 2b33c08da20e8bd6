/* Takes the place of control/redis/connection.c, and answers as a Redis with one node would. */
#include <event2/buffer.h>

#include "control/api/job.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/node/node.h"

#define STANDBY \
	"{\"node\":\"there\",\"cores\":2,\"addresses\":[\"192.0.2.2:7700\"],\"state\":\"ready\"," \
	"\"key_ids\":[\"00000001\"]," \
	"\"rooms_free\":99,\"seats_free\":9999,\"history_kb_free\":9999999," \
	"\"largest_room\":{\"seats\":9999,\"history_kb\":9999999}," \
	"\"gateway_url\":\"wss://there.example\"}"

/* Among the values of these scripts. */
enum { FINISH_REPLY = 2, REGISTER_VALUES = 6 };

static const char *const USUAL_REPLIES[SCRIPT_COUNT] = {
	[SCRIPT_heartbeat] = "renewed|2|1||0|0|1000",
	[SCRIPT_register] = "registered",
	[SCRIPT_nodes] = (STANDBY "|1000|1"),
	[SCRIPT_route] = "here",
};

struct redis_connection {
	bool open;
};

struct call {
	redis_replied *replied;
	void *context;
	redisReply *reply;
	STAILQ_ENTRY(call) link;
};

static STAILQ_HEAD(, call) calls = STAILQ_HEAD_INITIALIZER(calls);
static struct call blocked_read;
static struct bytes forged[SCRIPT_COUNT];
static unsigned scripts_loaded, jobs_under_way;
static char *handover, *last_reply;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(job_new) __wrap_job_new, __real_job_new;
__typeof__(job_free) __wrap_job_free, __real_job_free;

struct api_job *__wrap_job_new(const struct api *api, const struct stream_entry *entry)
{
	jobs_under_way++;
	return __real_job_new(api, entry);
}

void __wrap_job_free(struct api_job *job)
{
	jobs_under_way--;
	__real_job_free(job);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void answer_oldest(void *context)
{
	struct call *call = STAILQ_FIRST(&calls);
	(void)context;
	if (!call)
		return;
	STAILQ_REMOVE_HEAD(&calls, link);
	if (call->replied)
		call->replied(call->context, call->reply);
	freeReplyObject(call->reply);
	free(call);
}

/* Takes `encoded`. */
static void answer_soon(redis_replied *replied, void *context, struct evbuffer *encoded)
{
	struct call *call = allocate_zeroed(sizeof *call);
	redisReader *reader = must(redisReaderCreate());

	*call = (struct call){.replied = replied, .context = context};
	redisReaderFeed(reader, (char *)evbuffer_pullup(encoded, -1), evbuffer_get_length(encoded));
	REQUIRE(redisReaderGetReply(reader, (void **)&call->reply) == REDIS_OK && call->reply);
	redisReaderFree(reader);
	evbuffer_free(encoded);
	STAILQ_INSERT_TAIL(&calls, call, link);
	timer_once(fuzzed_node.loop, 0, answer_oldest, NULL);
}

static void add_string(struct evbuffer *encoded, const void *text, size_t size)
{
	evbuffer_add_printf(encoded, "$%zu\r\n", size);
	evbuffer_add(encoded, text, size);
	evbuffer_add_printf(encoded, "\r\n");
}

/* An array of the words, as often as is asked. */
static struct evbuffer *encode_words(struct bytes words, unsigned times)
{
	struct evbuffer *encoded = must(evbuffer_new()), *strings = must(evbuffer_new());
	unsigned count = 0;
	for (; times; times--)
		for (size_t at = 0, end; at < words.size; at = end + 1, count++) {
			for (end = at; end < words.size && words.data[end] != '|';)
				end++;
			add_string(strings, words.data + at, end - at);
		}
	evbuffer_add_printf(encoded, "*%u\r\n", count);
	evbuffer_add_buffer(encoded, strings);
	evbuffer_free(strings);
	return encoded;
}

static void keep(char **kept, const char *text)
{
	free(*kept);
	*kept = text ? must(strdup(text)) : NULL;
}

static struct evbuffer *run_script(const char **words)
{
	enum lua_script script = (enum lua_script)strtoul(words[1], NULL, 10);
	/* After EVALSHA, the digest, the count, the keys, and the three values of every script. */
	const char **values = words + 3 + strtoul(words[2], NULL, 10) + 3;
	const char *usual = USUAL_REPLIES[script] ? USUAL_REPLIES[script] : "";
	struct bytes reply = forged[script];

	forged[script] = (struct bytes){0};
	if (script == SCRIPT_finish)
		keep(&last_reply, values[FINISH_REPLY]);
	unsigned count = 0; /* without the serial number, which is last */
	for (; values[count + 1]; count++)
		if (script == SCRIPT_rpc_send && strstr(values[count], "\"handover\""))
			keep(&handover, values[count]);
	return encode_words(reply.data ? reply
				       : (struct bytes){(const uint8_t *)usual, strlen(usual)},
			    script == SCRIPT_register ? count / REGISTER_VALUES : 1);
}

struct redis_connection *connection_new(struct event_base *loop, const struct config *config,
					connection_failed *failed, void *context)
{
	(void)loop, (void)config, (void)failed, (void)context;
	return allocate_zeroed(sizeof(struct redis_connection));
}

void connection_open(struct redis_connection *connection)
{
	connection->open = true;
}

/* So that control opens no port. */
bool connection_local_address(const struct redis_connection *connection, struct address *address)
{
	(void)connection, (void)address;
	return false;
}

void connection_close(struct redis_connection *connection)
{
	struct call read = blocked_read;
	connection->open = false;
	blocked_read.replied = NULL;
	for (struct call *call; (call = STAILQ_FIRST(&calls));) {
		freeReplyObject(call->reply);
		call->reply = NULL;
		answer_oldest(NULL);
	}
	if (read.replied)
		read.replied(read.context, NULL);
}

void connection_send(struct redis_connection *connection, const char **words,
		     redis_replied *replied, void *context)
{
	if (!connection->open && replied)
		replied(context, NULL);
	else if (!strcmp(words[0], "XREADGROUP"))
		blocked_read = (struct call){.replied = replied, .context = context};
	else if (!strcmp(words[0], "EVALSHA"))
		answer_soon(replied, context, run_script(words));
	else
		answer_soon(replied, context, encode_words((struct bytes){0}, 1));
}

/* Scripts are loaded in their order, so a script's number serves as its digest. */
void connection_set_up(struct redis_connection *connection, const char **words,
		       redis_replied *replied, void *context)
{
	struct evbuffer *encoded = must(evbuffer_new());
	(void)connection, (void)words;
	evbuffer_add_printf(encoded, "+%u\r\n", scripts_loaded++ % SCRIPT_COUNT);
	answer_soon(replied, context, encoded);
}

/* Takes `encoded`. */
static void end_blocked_read(struct evbuffer *encoded)
{
	answer_soon(blocked_read.replied, blocked_read.context, encoded);
	blocked_read.replied = NULL;
}

/* It is lost if control is not reading. */
void fake_redis_add_entry(const struct key *stream, struct bytes json)
{
	keep(&last_reply, NULL);
	if (!blocked_read.replied)
		return;
	struct evbuffer *encoded = must(evbuffer_new());
	evbuffer_add_printf(encoded, "*1\r\n*2\r\n+%s\r\n*1\r\n*2\r\n+1000-0\r\n*2\r\n+%s\r\n",
			    stream->name,
			    stream == &fuzzed_node.keyspace.peer_rpc ? "messages" : "json");
	add_string(encoded, json.data, json.size);
	end_blocked_read(encoded);
}

void fake_redis_forge(enum lua_script script, struct bytes words)
{
	forged[script] = words;
}

bool fake_redis_settle(void)
{
	memset(forged, 0, sizeof forged);
	/* The read times out, since it may be the last of a control that has paused its consumer.
	 */
	if (blocked_read.replied)
		end_blocked_read(encode_words((struct bytes){0}, 1));
	node_run(0);
	keep(&handover, NULL);
	keep(&last_reply, NULL);
	return blocked_read.replied && STAILQ_EMPTY(&calls) && !jobs_under_way;
}

const char *fake_redis_handover(void)
{
	return handover ? handover : "";
}

const char *fake_redis_reply(void)
{
	return last_reply ? last_reply : "";
}
