#include "control/redis/transport.h"

#include <errno.h>
#include <event2/buffer.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "control/base/clock.h"
#include "control/base/memory.h"
#include "control/redis/size_limit.h"
#include "control/redis/tls.h"

enum stage { STAGE_CONNECTING, STAGE_LOGGING_IN, STAGE_SELECTING, STAGE_READY };

struct wire {
	struct event_base *loop;
	const struct config *config;
	const struct redis_url *url;
	const struct wire_handlers *handlers;
	void *context;
	struct redis_server server;
	struct dial *dial;
	struct bufferevent *stream;
	struct sieve sieve;
	redisReader *parser;
	struct event *silence;
	enum stage stage;
	unsigned unanswered;
};

void wire_close(struct wire *wire)
{
	if (wire->dial)
		dial_cancel(wire->dial);
	if (wire->stream) {
		bufferevent_free(wire->stream);
		redisReaderFree(wire->parser);
	}
	evtimer_del(wire->silence);
	wire->dial = NULL;
	wire->stream = NULL;
	wire->stage = STAGE_CONNECTING;
	wire->unanswered = 0;
}

static void fail_wire(struct wire *wire, const char *cause)
{
	wire_close(wire);
	wire->handlers->failed(wire->context, cause);
}

static void take_next_stage(struct wire *wire)
{
	const struct redis_url *url = wire->url;
	char database[16];

	if (wire->stage < STAGE_LOGGING_IN && (*url->user || *url->password)) {
		wire->stage = STAGE_LOGGING_IN;
		wire_send(wire, *url->user ? WORDS("AUTH", url->user, url->password)
					   : WORDS("AUTH", url->password));
	} else if (wire->stage < STAGE_SELECTING && url->database) {
		wire->stage = STAGE_SELECTING;
		format_into(database, sizeof database, "%u", url->database);
		wire_send(wire, WORDS("SELECT", database));
	} else {
		wire->stage = STAGE_READY;
		evtimer_del(wire->silence);
		wire->handlers->ready(wire->context);
	}
}

static void fail_login(struct wire *wire, const char *answer)
{
	struct error cause;
	/* Only the error's code is shown, since the rest can quote the password. */
	int code_size = (int)strspn(answer, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");

	if (wire->stage == STAGE_LOGGING_IN)
		fail(&cause, "the login is refused (%.*s); check the user and password in [redis]",
		     code_size, answer);
	else
		fail(&cause, "%s; take the database's number off the url", answer);
	fail_wire(wire, cause.text);
}

static void take_reply(struct wire *wire, const redisReply *reply)
{
	bool is_error = reply->type == REDIS_REPLY_ERROR;
	if (!wire->unanswered) {
		fail_wire(wire, is_error ? reply->str : "an answer came to no question");
		return;
	}
	if (!--wire->unanswered)
		evtimer_del(wire->silence);
	if (wire->stage == STAGE_READY)
		wire->handlers->replied(wire->context, reply);
	else if (is_error)
		fail_login(wire, reply->str);
	else
		take_next_stage(wire);
}

static void on_readable(struct bufferevent *stream, void *context)
{
	struct wire *wire = context;
	struct evbuffer *input = bufferevent_get_input(stream);
	size_t size = evbuffer_get_length(input);

	evbuffer_drain(input, sieve_feed(&wire->sieve, wire->parser,
					 (const char *)evbuffer_pullup(input, -1), size));
	if (wire->unanswered)
		timer_set(wire->silence, REDIS_SILENCE_MS);
	while (wire->stream) {
		redisReply *reply = NULL;
		if (redisReaderGetReply(wire->parser, (void **)&reply) != REDIS_OK)
			fail_wire(wire, "the answer is not Redis's; check the host and port");
		if (!reply)
			return;
		take_reply(wire, reply);
		freeReplyObject(reply);
	}
}

static void on_stream_event(struct bufferevent *stream, short what, void *context)
{
	struct wire *wire = context;
	struct error cause;
	int number = errno;

	if (what & BEV_EVENT_CONNECTED) {
		take_next_stage(wire);
		return;
	}
	if (!wire->url->tls || !tls_explain(stream, &cause))
		fail(&cause, "the connection closed%s",
		     what & BEV_EVENT_EOF || number != ECONNRESET
			     ? ""
			     : " abruptly; if it always does, check the url's scheme and the tls_ "
			       "settings");
	fail_wire(wire, cause.text);
}

static void on_silence(evutil_socket_t unused, short what, void *context)
{
	struct wire *wire = context;
	(void)unused, (void)what;
	fail_wire(wire, wire->stage == STAGE_CONNECTING
				? "TLS: no answer for 3 seconds; check that the port speaks TLS"
				: "no answer for 3 seconds");
}

static struct bufferevent *stream_over(struct wire *wire, int socket, struct error *error)
{
	if (wire->url->tls)
		return tls_start(wire->loop, socket, wire->config, wire->server.host, error);
	return must(bufferevent_socket_new(wire->loop, socket, BEV_OPT_CLOSE_ON_FREE));
}

/* hiredis makes space for as many elements as an array announces, before any has come. */
enum { REPLY_ELEMENTS_MAX = 1 << 22 };

#if HIREDIS_MAJOR == 0
static redisReplyObjectFunctions usual_makers;

static void *make_bounded_array(const redisReadTask *task, int count)
{
	return count <= REPLY_ELEMENTS_MAX ? usual_makers.createArray(task, count) : NULL;
}
#endif

static redisReader *parser_new(void)
{
	redisReader *parser = must(redisReaderCreate());
#if HIREDIS_MAJOR == 0
	static redisReplyObjectFunctions makers;
	makers = usual_makers = *parser->fn;
	makers.createArray = make_bounded_array;
	parser->fn = &makers;
#else
	parser->maxelements = REPLY_ELEMENTS_MAX;
#endif
	return parser;
}

static void on_dialled(void *context, int socket, const char *cause)
{
	struct wire *wire = context;
	struct error error;

	wire->dial = NULL;
	if (socket < 0) {
		fail_wire(wire, cause);
		return;
	}
	wire->stream = stream_over(wire, socket, &error);
	if (!wire->stream) {
		close(socket);
		fail_wire(wire, error.text);
		return;
	}
	wire->sieve = (struct sieve){0};
	wire->parser = parser_new();
	bufferevent_setcb(wire->stream, on_readable, NULL, on_stream_event, wire);
	bufferevent_enable(wire->stream, EV_READ);
	if (wire->url->tls)
		timer_set(wire->silence, REDIS_SILENCE_MS);
	else
		take_next_stage(wire);
}

void wire_open(struct wire *wire, const struct redis_server *server)
{
	wire_close(wire);
	wire->server = *server;
	wire->dial = dial_start(wire->loop, server, on_dialled, wire);
}

struct wire *wire_new(struct event_base *loop, const struct config *config,
		      const struct redis_url *url, const struct wire_handlers *handlers,
		      void *context)
{
	struct wire *wire = allocate_zeroed(sizeof *wire);
	*wire = (struct wire){.loop = loop,
			      .config = config,
			      .url = url,
			      .handlers = handlers,
			      .context = context};
	wire->silence = must(evtimer_new(loop, on_silence, wire));
	return wire;
}

void wire_free(struct wire *wire)
{
	wire_close(wire);
	event_free(wire->silence);
	free(wire);
}

struct encoded wire_encode(const char **words)
{
	char *bytes = NULL;
	int count = 0;
	while (words[count])
		count++;
	size_t size = (size_t)redisFormatCommandArgv(&bytes, count, words, NULL);
	return (struct encoded){must(bytes), size};
}

void wire_write(struct wire *wire, struct encoded command)
{
	bufferevent_write(wire->stream, command.bytes, command.size);
	if (!wire->unanswered++)
		timer_set(wire->silence, REDIS_SILENCE_MS);
}

void wire_send(struct wire *wire, const char **words)
{
	struct encoded command = wire_encode(words);
	wire_write(wire, command);
	redisFreeCommand(command.bytes);
}

const char *reply_text(const redisReply *array, size_t index)
{
	bool present = array->type == REDIS_REPLY_ARRAY && index < array->elements;
	return present && array->element[index]->str ? array->element[index]->str : "";
}
