#include "control/redis/transport.h"

#include <assert.h>
#include <errno.h>
#include <event2/buffer.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/socket_name.h"
#include "common/text.h"
#include "control/base/clock.h"
#include "control/base/memory.h"
#include "control/redis/size_limit.h"
#include "control/redis/tls.h"

enum stage { STAGE_CONNECTING, STAGE_LOGGING_IN, STAGE_SELECTING, STAGE_READY };

struct redis_transport {
	struct event_base *loop;
	const struct config *config;
	const struct redis_url *url;
	const struct transport_handlers *handlers;
	void *context;
	struct redis_server server;
	struct connector *connector;
	struct bufferevent *stream;
	struct size_limit size_limit;
	redisReader *parser;
	struct event *silence;
	enum stage stage;
	unsigned unanswered;
};

void transport_close(struct redis_transport *transport)
{
	if (transport->connector)
		connector_cancel(transport->connector);
	if (transport->stream) {
		bufferevent_free(transport->stream);
		redisReaderFree(transport->parser);
	}
	evtimer_del(transport->silence);
	transport->connector = NULL;
	transport->stream = NULL;
	transport->stage = STAGE_CONNECTING;
	transport->unanswered = 0;
}

static void fail_transport(struct redis_transport *transport, const char *cause)
{
	transport_close(transport);
	transport->handlers->failed(transport->context, cause);
}

static void take_next_stage(struct redis_transport *transport)
{
	const struct redis_url *url = transport->url;
	char database[16];

	if (transport->stage < STAGE_LOGGING_IN && (*url->user || *url->password)) {
		transport->stage = STAGE_LOGGING_IN;
		transport_send(transport, *url->user ? WORDS("AUTH", url->user, url->password)
						     : WORDS("AUTH", url->password));
	} else if (transport->stage < STAGE_SELECTING && url->database) {
		transport->stage = STAGE_SELECTING;
		format_into(database, sizeof database, "%u", url->database);
		transport_send(transport, WORDS("SELECT", database));
	} else {
		transport->stage = STAGE_READY;
		evtimer_del(transport->silence);
		transport->handlers->ready(transport->context);
	}
}

static void fail_login(struct redis_transport *transport, const char *answer)
{
	struct error cause;
	/* Only the error's code is shown, since the rest can quote the password. */
	int code_size = (int)strspn(answer, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");

	if (transport->stage == STAGE_LOGGING_IN)
		fail(&cause, "the login is refused (%.*s); check the user and password in [redis]",
		     code_size, answer);
	else
		fail(&cause, "%s; take the database's number off the url", answer);
	fail_transport(transport, cause.text);
}

static void take_reply(struct redis_transport *transport, const redisReply *reply)
{
	bool is_error = reply->type == REDIS_REPLY_ERROR;
	if (is_error && text_starts_with(reply->str, "DENIED ")) {
		fail_transport(transport, "its protected mode turns other hosts away; turn its "
					  "default user off, or give that a password");
		return;
	}
	if (!transport->unanswered) {
		fail_transport(transport, is_error ? reply->str : "an answer came to no question");
		return;
	}
	if (!--transport->unanswered)
		evtimer_del(transport->silence);
	if (transport->stage == STAGE_READY)
		transport->handlers->replied(transport->context, reply);
	else if (is_error)
		fail_login(transport, reply->str);
	else
		take_next_stage(transport);
}

static void on_readable(struct bufferevent *stream, void *context)
{
	struct redis_transport *transport = context;
	struct evbuffer *input = bufferevent_get_input(stream);
	size_t size = evbuffer_get_length(input);

	evbuffer_drain(input, size_limit_feed(&transport->size_limit, transport->parser,
					      (const char *)evbuffer_pullup(input, -1), size));
	if (transport->unanswered)
		timer_set(transport->silence, REDIS_SILENCE_MS);
	while (transport->stream) {
		redisReply *reply = NULL;
		if (redisReaderGetReply(transport->parser, (void **)&reply) != REDIS_OK)
			fail_transport(transport,
				       "the answer is not Redis's; check the host and port");
		if (!reply)
			return;
		take_reply(transport, reply);
		freeReplyObject(reply);
	}
}

static void on_stream_event(struct bufferevent *stream, short what, void *context)
{
	struct redis_transport *transport = context;
	struct error cause;
	int number = errno;

	if (what & BEV_EVENT_CONNECTED) {
		take_next_stage(transport);
		return;
	}
	if (!transport->url->tls || !tls_explain(stream, &cause))
		fail(&cause, "the connection closed%s",
		     what & BEV_EVENT_EOF || number != ECONNRESET
			     ? ""
			     : " abruptly; if it always does, check the url's scheme and the tls_ "
			       "settings");
	fail_transport(transport, cause.text);
}

static void on_silence(void *context)
{
	struct redis_transport *transport = context;
	fail_transport(transport,
		       transport->stage == STAGE_CONNECTING
			       ? "TLS: no answer for 3 seconds; check that the port speaks TLS"
			       : "no answer for 3 seconds");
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

static void on_connected(void *context, int socket, const char *cause)
{
	struct redis_transport *transport = context;
	struct error error;

	transport->connector = NULL;
	if (socket < 0) {
		fail_transport(transport, cause);
		return;
	}
	if (transport->url->tls)
		transport->stream = tls_start(transport->loop, socket, transport->config,
					      transport->server.host, &error);
	else
		transport->stream = must(
			bufferevent_socket_new(transport->loop, socket, BEV_OPT_CLOSE_ON_FREE));
	if (!transport->stream) {
		close(socket);
		fail_transport(transport, error.text);
		return;
	}
	transport->size_limit = (struct size_limit){0};
	transport->parser = parser_new();
	bufferevent_setcb(transport->stream, on_readable, NULL, on_stream_event, transport);
	bufferevent_enable(transport->stream, EV_READ);
	if (transport->url->tls)
		timer_set(transport->silence, REDIS_SILENCE_MS);
	else
		take_next_stage(transport);
}

void transport_open(struct redis_transport *transport, const struct redis_server *server)
{
	transport_close(transport);
	transport->server = *server;
	transport->connector = connector_start(transport->loop, server, on_connected, transport);
}

struct redis_transport *transport_new(struct event_base *loop, const struct config *config,
				      const struct redis_url *url,
				      const struct transport_handlers *handlers, void *context)
{
	struct redis_transport *transport = allocate_zeroed(sizeof *transport);
	*transport = (struct redis_transport){.loop = loop,
					      .config = config,
					      .url = url,
					      .handlers = handlers,
					      .context = context};
	transport->silence = timer_new(loop, on_silence, transport);
	return transport;
}

void transport_free(struct redis_transport *transport)
{
	transport_close(transport);
	timer_free(transport->silence);
	free(transport);
}

struct encoded transport_encode(const char **words)
{
	char *bytes = NULL;
	int count = 0;
	while (words[count])
		count++;
	size_t size = (size_t)redisFormatCommandArgv(&bytes, count, words, NULL);
	return (struct encoded){must(bytes), size};
}

void transport_write(struct redis_transport *transport, struct encoded command)
{
	assert(transport->stream);
	bufferevent_write(transport->stream, command.bytes, command.size);
	if (!transport->unanswered++)
		timer_set(transport->silence, REDIS_SILENCE_MS);
}

void transport_send(struct redis_transport *transport, const char **words)
{
	struct encoded command = transport_encode(words);
	transport_write(transport, command);
	redisFreeCommand(command.bytes);
}

const char *reply_text(const redisReply *array, size_t index)
{
	bool present = array->type == REDIS_REPLY_ARRAY && index < array->elements;
	return present && array->element[index]->str ? array->element[index]->str : "";
}

bool transport_local_address(const struct redis_transport *transport, struct address *address)
{
	union socket_name name = {0};
	if (!transport->stream || getsockname(bufferevent_getfd(transport->stream), &name.any,
					      &(socklen_t){sizeof name}) != 0)
		return false;
	*address = name.any.sa_family == AF_UNIX ? address_from_ipv4((uint8_t[]){127, 0, 0, 1}, 0)
						 : socket_name_to_address(&name);
	return true;
}
