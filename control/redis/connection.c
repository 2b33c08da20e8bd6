#include "control/redis/connection.h"

#include <assert.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "control/base/clock.h"
#include "control/base/memory.h"
#include "control/redis/master.h"
#include "control/redis/redirect.h"

enum { RESEND_AFTER_MS = 20, REDIRECTED_MS_MAX = 5000 };

enum flow {
	FLOW_CLOSED,
	FLOW_HELD,       /* until the transport is ready, or the pause is over */
	FLOW_REDIRECTED, /* until all that was sent is back */
	FLOW_PROBING,    /* one command, until it gets through */
	FLOW_FREE,
};

struct command {
	struct encoded encoded;
	bool sets_up;
	redis_replied *replied;
	void *context;
	STAILQ_ENTRY(command) link;
};

STAILQ_HEAD(commands, command);

struct redis_connection {
	connection_failed *failed;
	void *context;
	struct master *master;
	enum flow flow;
	struct commands redirected, sent, unsent; /* the oldest first */
	struct commands setup;                    /* answered, and kept for other servers */
	unsigned own_replies;                     /* to come before those to `sent` */
	struct redirect redirect;
	uint64_t redirected_ms; /* since when nothing has got through, or 0 */
	bool asking;
	struct event *pause;
};

static struct command *take_first(struct commands *commands)
{
	struct command *command = STAILQ_FIRST(commands);
	if (command)
		STAILQ_REMOVE_HEAD(commands, link);
	return command;
}

static void free_command(struct command *command)
{
	redisFreeCommand(command->encoded.bytes);
	free(command);
}

static void answer(struct redis_connection *connection, struct command *command,
		   const redisReply *reply)
{
	redis_replied *replied = command->replied;
	void *context = command->context;

	if (reply && command->sets_up)
		STAILQ_INSERT_TAIL(&connection->setup, command, link);
	else
		free_command(command);
	if (replied)
		replied(context, reply);
}

static void take_all_back(struct redis_connection *connection)
{
	STAILQ_CONCAT(&connection->redirected, &connection->sent);
	STAILQ_CONCAT(&connection->redirected, &connection->unsent);
	STAILQ_CONCAT(&connection->unsent, &connection->redirected);
}

void connection_close(struct redis_connection *connection)
{
	connection->flow = FLOW_CLOSED;
	master_leave(connection->master);
	evtimer_del(connection->pause);
	take_all_back(connection);
	for (struct command *command; (command = take_first(&connection->setup));)
		free_command(command);
	for (struct command *command; (command = take_first(&connection->unsent));)
		answer(connection, command, NULL);
}

static void send_next(struct redis_connection *connection)
{
	struct command *command = take_first(&connection->unsent);
	assert(command);
	transport_write(master_transport(connection->master), command->encoded);
	STAILQ_INSERT_TAIL(&connection->sent, command, link);
}

static void flow_freely(struct redis_connection *connection)
{
	connection->flow = FLOW_FREE;
	connection->redirected_ms = 0;
	connection->asking = false;
	while (!STAILQ_EMPTY(&connection->unsent))
		send_next(connection);
}

static void probe(struct redis_connection *connection)
{
	connection->flow = FLOW_PROBING;
	if (connection->asking) {
		transport_send(master_transport(connection->master), WORDS("ASKING"));
		connection->own_replies++;
	}
	send_next(connection);
}

static void on_ready(void *context)
{
	struct redis_connection *connection = context;
	for (struct command *command = STAILQ_FIRST(&connection->setup); command;
	     command = STAILQ_NEXT(command, link)) {
		transport_write(master_transport(connection->master), command->encoded);
		connection->own_replies++;
	}
	if (connection->redirected_ms)
		probe(connection);
	else
		flow_freely(connection);
}

/*
 * All of a fleet's keys share a slot, so one transport is enough. After an ASK it stays at the
 * slot's next owner, which sends the following command back if the move is not over by then.
 */
static void follow_redirect(void *context)
{
	struct redis_connection *connection = context;
	enum redirect_kind kind = connection->redirect.kind;

	if (kind == REDIRECT_LATER) {
		probe(connection);
	} else if (kind == REDIRECT_SET_UP) {
		on_ready(connection);
	} else {
		connection->asking = kind == REDIRECT_ASK;
		master_move(connection->master, &connection->redirect.server);
	}
}

static void hold_for_redirect(struct redis_connection *connection)
{
	connection->flow = FLOW_HELD;
	take_all_back(connection);
	timer_set(connection->pause, connection->redirected_ms ? RESEND_AFTER_MS : 0);
	if (!connection->redirected_ms)
		connection->redirected_ms = monotonic_ms();
}

static void take_error(struct redis_connection *connection, const char *error)
{
	struct redirect redirect = redirect_of(error, master_server(connection->master));
	bool stuck = connection->redirected_ms &&
		     monotonic_ms() - connection->redirected_ms > REDIRECTED_MS_MAX;

	if (redirect.kind == REDIRECT_NONE || connection->own_replies || stuck) {
		master_reject(connection->master, error);
		return;
	}
	struct command *command = take_first(&connection->sent);
	STAILQ_INSERT_TAIL(&connection->redirected, command, link);
	if (connection->flow != FLOW_REDIRECTED)
		connection->redirect = redirect;
	connection->flow = FLOW_REDIRECTED;
}

static void on_replied(void *context, const redisReply *reply)
{
	struct redis_connection *connection = context;

	if (reply->type == REDIS_REPLY_ERROR)
		take_error(connection, reply->str);
	else if (connection->own_replies)
		connection->own_replies--;
	else
		answer(connection, take_first(&connection->sent), reply);

	if (!STAILQ_EMPTY(&connection->sent))
		return;
	if (connection->flow == FLOW_REDIRECTED)
		hold_for_redirect(connection);
	else if (connection->flow == FLOW_PROBING)
		flow_freely(connection);
}

static void on_failed(void *context, const char *cause)
{
	struct redis_connection *connection = context;
	struct error problem;

	fail(&problem, "%s%s", cause, hint_for_reply(cause));
	connection->flow = FLOW_HELD;
	connection->failed(connection->context, problem.text);
	connection_close(connection);
}

struct redis_connection *connection_new(struct event_base *loop, const struct config *config,
					connection_failed *failed, void *context)
{
	static const struct transport_handlers HANDLERS = {on_ready, on_replied, on_failed};
	struct redis_connection *connection = allocate_zeroed(sizeof *connection);

	connection->failed = failed;
	connection->context = context;
	connection->master = master_new(loop, config, &HANDLERS, connection);
	connection->pause = timer_new(loop, follow_redirect, connection);
	STAILQ_INIT(&connection->redirected);
	STAILQ_INIT(&connection->sent);
	STAILQ_INIT(&connection->unsent);
	STAILQ_INIT(&connection->setup);
	return connection;
}

void connection_free(struct redis_connection *connection)
{
	connection_close(connection);
	master_free(connection->master);
	timer_free(connection->pause);
	free(connection);
}

void connection_open(struct redis_connection *connection)
{
	connection->flow = FLOW_HELD;
	connection->own_replies = 0;
	connection->redirected_ms = 0;
	master_find(connection->master);
}

static void submit(struct redis_connection *connection, const char **words, struct command wanted)
{
	struct command *command = allocate_zeroed(sizeof *command);
	*command = wanted;
	command->encoded = transport_encode(words);
	if (connection->flow == FLOW_CLOSED) {
		answer(connection, command, NULL);
		return;
	}
	STAILQ_INSERT_TAIL(&connection->unsent, command, link);
	if (connection->flow == FLOW_FREE)
		send_next(connection);
}

void connection_send(struct redis_connection *connection, const char **words,
		     redis_replied *replied, void *context)
{
	submit(connection, words, (struct command){.replied = replied, .context = context});
}

void connection_set_up(struct redis_connection *connection, const char **words,
		       redis_replied *replied, void *context)
{
	submit(connection, words,
	       (struct command){.sets_up = true, .replied = replied, .context = context});
}

bool connection_local_address(const struct redis_connection *connection, struct address *address)
{
	return transport_local_address(master_transport(connection->master), address);
}
