#include "control/rooms/link.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/log.h"
#include "control/base/clock.h"
#include "control/base/memory.h"

enum { RETRY_MS = 100, ANSWER_TIMEOUT_MS = 3000 };

struct question {
	uint32_t request;
	uint64_t asked_ms;
	dataplane_answered *answered; /* or else: */
	dataplane_fetched *fetched;
	void *context;
	TAILQ_ENTRY(question) link;
};

/* All zeros if none came. */
struct answer {
	const struct report *report;
	enum engine_error error;
	struct bytes body;
};

struct dataplane {
	struct event_base *loop;
	struct dataplane_listener listener;
	struct sockaddr_un address;
	struct bufferevent *socket;
	unsigned core_count; /* 0 until HELLO */
	uint32_t last_request;
	TAILQ_HEAD(, question) questions; /* oldest first */
	struct error complaint;           /* the last one logged */
};

bool dataplane_is_connected(const struct dataplane *dataplane)
{
	return dataplane->core_count > 0;
}

static void complain(struct dataplane *dataplane, const char *cause)
{
	if (strcmp(cause, dataplane->complaint.text) != 0)
		log_warning("dataplane at %s: %s", dataplane->address.sun_path, cause);
	fail(&dataplane->complaint, "%s", cause);
}

static void settle(struct question *question, struct answer answer)
{
	if (question->answered)
		question->answered(question->context, answer.report, answer.error);
	else if (question->fetched)
		question->fetched(question->context, answer.body, answer.error);
	free(question);
}

static void take_answer(struct dataplane *dataplane, uint32_t request, struct answer answer)
{
	struct question *question = TAILQ_FIRST(&dataplane->questions);
	while (question && question->request != request)
		question = TAILQ_NEXT(question, link);
	if (!question)
		return;
	TAILQ_REMOVE(&dataplane->questions, question, link);
	settle(question, answer);
}

static void give_up_on_questions(struct dataplane *dataplane, unsigned age_ms)
{
	struct question *oldest = TAILQ_FIRST(&dataplane->questions);
	while (oldest && monotonic_ms() - oldest->asked_ms >= age_ms) {
		struct question *next = TAILQ_NEXT(oldest, link);
		TAILQ_REMOVE(&dataplane->questions, oldest, link);
		settle(oldest, (struct answer){0});
		oldest = next;
	}
}

static void disconnect(struct dataplane *dataplane, const char *cause)
{
	complain(dataplane, cause);
	bufferevent_free(dataplane->socket);
	dataplane->socket = NULL;
	dataplane->core_count = 0;
	dataplane->listener.away(dataplane->listener.context, false);
	give_up_on_questions(dataplane, 0);
}

#define END_TEXT(array) ((array)[sizeof(array) - 1] = '\0')

static bool take_hello(struct dataplane *dataplane, struct reader body)
{
	struct ipc_hello hello;
	read_into(&body, &hello, sizeof hello);
	if (hello.version != IPC_VERSION || !hello.core_count || hello.core_count > CORES_MAX ||
	    hello.address_count > TICKET_ADDRESSES_MAX)
		return false;
	END_TEXT(hello.driver);
	END_TEXT(hello.steering);
	END_TEXT(hello.fan_out);
	END_TEXT(hello.checksums);
	END_TEXT(hello.steering_reason);
	END_TEXT(hello.fan_out_reason);
	END_TEXT(hello.checksums_reason);
	dataplane->core_count = hello.core_count;
	dataplane->complaint.text[0] = '\0';
	dataplane->listener.hello(dataplane->listener.context, &hello);
	return true;
}

static bool take_report(struct dataplane *dataplane, const struct ipc_header *header,
			struct reader body)
{
	struct report report;
	if (!report_read(&report, header->core, body))
		return false;
	dataplane->listener.report(dataplane->listener.context, &report, header->request != 0);
	if (header->request)
		take_answer(dataplane, header->request, (struct answer){.report = &report});
	report_free(&report);
	return true;
}

static bool take_message(struct dataplane *dataplane, const struct ipc_header *header,
			 struct reader body)
{
	if (!dataplane_is_connected(dataplane))
		return header->type == IPC_HELLO && take_hello(dataplane, body);
	if (header->core >= dataplane->core_count)
		return false;
	if (header->type == IPC_ROOM)
		return take_report(dataplane, header, body);
	if (header->type == IPC_ERROR)
		take_answer(dataplane, header->request, (struct answer){.error = read_u32(&body)});
	else if (header->type == IPC_HANDOVER || header->type == IPC_HISTORY)
		take_answer(dataplane, header->request, (struct answer){.body = read_rest(&body)});
	else
		return dataplane->listener.message(dataplane->listener.context, header, body);
	return true;
}

static void on_readable(struct bufferevent *socket, void *context)
{
	struct evbuffer *input = bufferevent_get_input(socket);
	struct ipc_header header;

	while (evbuffer_copyout(input, &header, sizeof header) == sizeof header) {
		bool sound = header.size >= sizeof header && header.size <= IPC_BYTES_MAX;
		if (sound && evbuffer_get_length(input) < header.size)
			return;
		if (sound) {
			const uint8_t *message = must(evbuffer_pullup(input, header.size));
			sound = take_message(
				context, &header,
				reader_of(message + sizeof header, header.size - sizeof header));
		}
		if (!sound) {
			disconnect(context, "its messages are not this version's; install the same "
					    "release of both programs");
			return;
		}
		evbuffer_drain(input, header.size);
	}
}

static void on_closed(struct bufferevent *socket, short what, void *context)
{
	(void)socket, (void)what;
	disconnect(context, "the connection closed");
}

static void try_to_connect(struct dataplane *dataplane)
{
	int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (descriptor < 0)
		return;
	if (connect(descriptor, (struct sockaddr *)&dataplane->address,
		    sizeof dataplane->address)) {
		int cause = errno;
		bool stopped = cause == ENOENT || cause == ECONNREFUSED;
		close(descriptor);
		complain(dataplane, stopped ? "not running; waiting for tickrelay-dataplane"
					    : strerror(cause));
		dataplane->listener.away(dataplane->listener.context, stopped);
		return;
	}
	dataplane->socket =
		must(bufferevent_socket_new(dataplane->loop, descriptor, BEV_OPT_CLOSE_ON_FREE));
	bufferevent_setcb(dataplane->socket, on_readable, NULL, on_closed, dataplane);
	bufferevent_enable(dataplane->socket, EV_READ);
}

static void on_timer(evutil_socket_t unused, short what, void *context)
{
	struct dataplane *dataplane = context;
	(void)unused, (void)what;
	if (dataplane->socket)
		give_up_on_questions(dataplane, ANSWER_TIMEOUT_MS);
	else
		try_to_connect(dataplane);
}

struct dataplane *dataplane_new(struct event_base *loop, const char *run_dir,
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

	struct dataplane *dataplane = allocate_zeroed(sizeof *dataplane);
	*dataplane = (struct dataplane){.loop = loop, .listener = *listener, .address = address};
	TAILQ_INIT(&dataplane->questions);
	timer_repeat(loop, RETRY_MS, on_timer, dataplane);
	return dataplane;
}

static void send_message(struct dataplane *dataplane, enum ipc_type type, unsigned core,
			 uint32_t request, struct bytes body)
{
	struct ipc_header header = {(uint32_t)(sizeof header + body.size), (uint16_t)type,
				    (uint16_t)core, request};
	bufferevent_write(dataplane->socket, &header, sizeof header);
	if (body.size)
		bufferevent_write(dataplane->socket, body.data, body.size);
}

static void pose(struct dataplane *dataplane, enum ipc_type type, unsigned core, struct bytes body,
		 struct question posed)
{
	struct question *question = allocate_zeroed(sizeof *question);
	*question = posed;
	if (core >= dataplane->core_count) {
		settle(question, (struct answer){0});
		return;
	}
	if (++dataplane->last_request == 0)
		dataplane->last_request = 1;
	question->request = dataplane->last_request;
	question->asked_ms = monotonic_ms();
	TAILQ_INSERT_TAIL(&dataplane->questions, question, link);
	send_message(dataplane, type, core, question->request, body);
}

void dataplane_ask(struct dataplane *dataplane, enum ipc_type type, unsigned core,
		   struct bytes body, dataplane_answered *answered, void *context)
{
	pose(dataplane, type, core, body,
	     (struct question){.answered = answered, .context = context});
}

void dataplane_fetch(struct dataplane *dataplane, enum ipc_type type, unsigned core,
		     struct bytes body, dataplane_fetched *fetched, void *context)
{
	pose(dataplane, type, core, body,
	     (struct question){.fetched = fetched, .context = context});
}

void dataplane_tell(struct dataplane *dataplane, enum ipc_type type, unsigned core,
		    struct bytes body)
{
	if (core < dataplane->core_count)
		send_message(dataplane, type, core, 0, body);
}
