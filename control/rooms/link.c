#include "control/rooms/link.h"

#include <assert.h>
#include <errno.h>
#include <event2/bufferevent.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/log.h"
#include "control/base/memory.h"

enum { RETRY_MS = 100, ANSWER_TIMEOUT_MS = 3000, READ_BYTES = 256 * 1024 };

struct pending_command {
	uint32_t request;
	uint64_t asked_ms;
	dataplane_answered *answered;
	void *context;
	TAILQ_ENTRY(pending_command) link;
};

struct dataplane_link {
	struct event_base *loop;
	struct dataplane_listener listener;
	struct sockaddr_un address;
	struct bufferevent *socket; /* for writing: libevent reads only 4 KB a system call */
	struct event *readable;
	uint8_t *received; /* IPC_BYTES_MAX + READ_BYTES */
	size_t received_size;
	unsigned core_count; /* 0 until HELLO */
	uint32_t last_request;
	TAILQ_HEAD(, pending_command) pending; /* oldest first */
	struct error last_warning;             /* the last one logged */
};

static void warn_once(struct dataplane_link *dataplane, const char *cause)
{
	if (strcmp(cause, dataplane->last_warning.text) != 0)
		log_warning("dataplane at %s: %s", dataplane->address.sun_path, cause);
	fail(&dataplane->last_warning, "%s", cause);
}

static void complete(struct dataplane_link *dataplane, struct pending_command *command,
		     struct ipc_answer answer)
{
	TAILQ_REMOVE(&dataplane->pending, command, link);
	if (command->answered)
		command->answered(command->context, &answer);
	free(command);
}

static void take_answer(struct dataplane_link *dataplane, uint32_t request,
			struct ipc_answer answer)
{
	struct pending_command *command = TAILQ_FIRST(&dataplane->pending);
	while (command && command->request != request)
		command = TAILQ_NEXT(command, link);
	if (command)
		complete(dataplane, command, answer);
}

static void expire_commands(struct dataplane_link *dataplane, unsigned age_ms)
{
	struct pending_command *oldest = TAILQ_FIRST(&dataplane->pending);
	while (oldest && monotonic_ms() - oldest->asked_ms >= age_ms) {
		struct pending_command *next = TAILQ_NEXT(oldest, link);
		complete(dataplane, oldest, (struct ipc_answer){.kind = ANSWER_NONE});
		oldest = next;
	}
}

static void disconnect(struct dataplane_link *dataplane, const char *cause)
{
	warn_once(dataplane, cause);
	event_free(dataplane->readable);
	bufferevent_free(dataplane->socket);
	dataplane->received_size = 0;
	dataplane->socket = NULL;
	dataplane->core_count = 0;
	dataplane->listener.away(dataplane->listener.context, false);
	expire_commands(dataplane, 0);
}

#define END_TEXT(array) ((array)[sizeof(array) - 1] = '\0')

static bool take_hello(struct dataplane_link *dataplane, struct reader body)
{
	struct ipc_hello hello;
	read_into(&body, &hello, sizeof hello);
	if (hello.version != IPC_VERSION || !hello.core_count || hello.core_count > CORES_MAX ||
	    hello.address_count > TICKET_ADDRESSES_MAX)
		return false;
	END_TEXT(hello.driver);
	END_TEXT(hello.fan_out);
	END_TEXT(hello.checksums);
	END_TEXT(hello.fan_out_reason);
	END_TEXT(hello.checksums_reason);
	dataplane->core_count = hello.core_count;
	dataplane->last_warning.text[0] = '\0';
	dataplane->listener.hello(dataplane->listener.context, &hello);
	return true;
}

static bool take_report(struct dataplane_link *dataplane, const struct ipc_header *header,
			struct reader body)
{
	struct room_report report;
	if (!report_read(&report, header->core, body))
		return false;
	struct ipc_answer answer = {.kind = ANSWER_REPORT, .report = &report};
	answer.room = dataplane->listener.report(dataplane->listener.context, &report,
						 header->request != 0);
	assert(answer.room || !report_is_open(&report));
	if (header->request)
		take_answer(dataplane, header->request, answer);
	report_free(&report);
	return true;
}

static bool take_message(struct dataplane_link *dataplane, const struct ipc_header *header,
			 struct reader body)
{
	if (!dataplane->core_count)
		return header->type == IPC_HELLO && take_hello(dataplane, body);
	if (header->core >= dataplane->core_count)
		return false;
	if (header->type == IPC_ROOM)
		return take_report(dataplane, header, body);
	if (header->type == IPC_ERROR)
		take_answer(dataplane, header->request,
			    (struct ipc_answer){ANSWER_ERROR, .error = read_u32(&body)});
	else if (header->type == IPC_HANDOVER || header->type == IPC_SEAT_LIST)
		take_answer(dataplane, header->request,
			    (struct ipc_answer){ANSWER_BYTES, .body = read_rest(&body)});
	else
		return dataplane->listener.message(dataplane->listener.context, header, body);
	return true;
}

/* False if one is malformed. What is left in the reader is the start of the next. */
static bool take_messages(struct dataplane_link *dataplane, struct reader *stream)
{
	for (struct ipc_header header; reader_left(stream) >= sizeof header;) {
		memcpy(&header, stream->at, sizeof header);
		if (header.size < sizeof header || header.size > IPC_BYTES_MAX)
			return false;
		if (header.size > reader_left(stream))
			break;
		const uint8_t *body = read_bytes(stream, header.size).data + sizeof header;
		if (!take_message(dataplane, &header, reader_of(body, header.size - sizeof header)))
			return false;
	}
	return true;
}

static void on_readable(evutil_socket_t socket, short what, void *context)
{
	struct dataplane_link *dataplane = context;
	(void)what;
	ssize_t size = recv(socket, dataplane->received + dataplane->received_size, READ_BYTES, 0);
	if (size <= 0) {
		if (!size || (errno != EAGAIN && errno != EINTR))
			disconnect(dataplane, "the connection closed");
		return;
	}
	struct reader stream =
		reader_of(dataplane->received, dataplane->received_size + (size_t)size);
	if (!take_messages(dataplane, &stream)) {
		disconnect(dataplane,
			   "its messages are not this version's; install the same release of "
			   "both programs");
		return;
	}
	dataplane->received_size = reader_left(&stream);
	memmove(dataplane->received, stream.at, dataplane->received_size);
}

static void on_closed(struct bufferevent *socket, short what, void *context)
{
	(void)socket, (void)what;
	disconnect(context, "the connection closed");
}

static void try_to_connect(struct dataplane_link *dataplane)
{
	int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (descriptor < 0)
		return;
	if (connect(descriptor, (struct sockaddr *)&dataplane->address,
		    sizeof dataplane->address)) {
		int cause = errno;
		bool stopped = cause == ENOENT || cause == ECONNREFUSED;
		close(descriptor);
		warn_once(dataplane, stopped ? "not running; waiting for tickrelay-dataplane"
					     : strerror(cause));
		dataplane->listener.away(dataplane->listener.context, stopped);
		return;
	}
	dataplane->socket =
		must(bufferevent_socket_new(dataplane->loop, descriptor, BEV_OPT_CLOSE_ON_FREE));
	bufferevent_setcb(dataplane->socket, NULL, NULL, on_closed, dataplane);
	bufferevent_set_max_single_write(dataplane->socket, READ_BYTES);
	dataplane->readable = must(event_new(dataplane->loop, descriptor, EV_READ | EV_PERSIST,
					     on_readable, dataplane));
	event_add(dataplane->readable, NULL);
}

static void on_timer(void *context)
{
	struct dataplane_link *dataplane = context;
	if (dataplane->socket)
		expire_commands(dataplane, ANSWER_TIMEOUT_MS);
	else
		try_to_connect(dataplane);
}

struct dataplane_link *dataplane_new(struct event_base *loop, const char *run_dir,
				     const struct dataplane_listener *listener, struct error *error)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	if (strlen(run_dir) + sizeof "/" DATAPLANE_SOCKET_NAME > sizeof address.sun_path) {
		fail(error, "run_dir: %s is too long for a socket's path; use a shorter one",
		     run_dir);
		return NULL;
	}
	format_into(address.sun_path, sizeof address.sun_path, "%s/" DATAPLANE_SOCKET_NAME,
		    run_dir);

	struct dataplane_link *dataplane = allocate_zeroed(sizeof *dataplane);
	*dataplane = (struct dataplane_link){.loop = loop,
					     .listener = *listener,
					     .address = address,
					     .received = must(malloc(IPC_BYTES_MAX + READ_BYTES))};
	TAILQ_INIT(&dataplane->pending);
	timer_repeat(loop, RETRY_MS, on_timer, dataplane);
	return dataplane;
}

static void send_message(struct dataplane_link *dataplane, enum ipc_type type, unsigned core,
			 uint32_t request, struct bytes body)
{
	struct ipc_header header = {(uint32_t)(sizeof header + body.size), (uint16_t)type,
				    (uint16_t)core, request};
	bufferevent_write(dataplane->socket, &header, sizeof header);
	if (body.size)
		bufferevent_write(dataplane->socket, body.data, body.size);
}

void dataplane_ask(struct dataplane_link *dataplane, enum ipc_type type, unsigned core,
		   struct bytes body, dataplane_answered *answered, void *context)
{
	if (++dataplane->last_request == 0)
		dataplane->last_request = 1;
	struct pending_command *command = allocate_zeroed(sizeof *command);
	*command = (struct pending_command){dataplane->last_request, monotonic_ms(), answered,
					    .context = context};
	TAILQ_INSERT_TAIL(&dataplane->pending, command, link);
	if (core < dataplane->core_count)
		send_message(dataplane, type, core, command->request, body);
	else
		complete(dataplane, command, (struct ipc_answer){.kind = ANSWER_NONE});
}

void dataplane_tell(struct dataplane_link *dataplane, enum ipc_type type, unsigned core,
		    struct bytes body)
{
	if (core < dataplane->core_count)
		send_message(dataplane, type, core, 0, body);
}
