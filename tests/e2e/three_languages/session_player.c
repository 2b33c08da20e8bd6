/* The C player of test_three_languages.py's sessions. */
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

#include <tickrelay.h>

static tickrelay_session *session;
static uint32_t state;

static size_t save(void *context, uint8_t *bytes, size_t capacity)
{
	memcpy(bytes, context, capacity);
	return capacity;
}

static bool load(void *context, const uint8_t *bytes, size_t size)
{
	memcpy(context, bytes, size);
	return size == sizeof state;
}

static void step(void *context, const tickrelay_step *step)
{
	(void)context;
	tickrelay_frame frame = step->frame;
	for (tickrelay_entry entry = TICKRELAY_INIT(tickrelay_entry);
	     tickrelay_next_entry(&frame, &entry);)
		state += entry.type == TICKRELAY_ENTRY_JOINED ? 1000u + entry.seat : 0;
	for (size_t i = 0; i < step->input_count; i++)
		state = state * 31 + step->inputs[i].seat + step->inputs[i].data[0];
}

static void input(void *context, uint32_t frame, uint16_t seat, uint8_t *bytes)
{
	(void)context;
	*bytes = (uint8_t)(frame / (3u + seat));
}

static void confirm(void *context, const tickrelay_frame *frame)
{
	(void)context;
	uint32_t confirmed;
	memcpy(&confirmed, tickrelay_session_confirmed_state(session).data, sizeof confirmed);
	printf("frame %" PRIu32 " %" PRIu32 "\n", frame->number, confirmed);
}

static bool take_events(tickrelay_client *client)
{
	tickrelay_event event = TICKRELAY_INIT(tickrelay_event);
	while (tickrelay_next_event(client, &event)) {
		if (event.type == TICKRELAY_EVENT_CLOSED)
			return false;
		if (event.type != TICKRELAY_EVENT_ROSTER)
			continue;
		printf("roster %d %d %d\n", event.data.data[0], event.data.data[1],
		       event.data.data[2]);
		if (!memchr(event.data.data, TICKRELAY_ABSENT, 3))
			tickrelay_ready(client);
	}
	return true;
}

int main(int argc, char **argv)
{
	tickrelay_client *client;
	tickrelay_socket *socket;
	tickrelay_game game = {sizeof game, 1,    sizeof state, &state, save,
			       load,        step, input,        confirm};
	tickrelay_options joining = {sizeof joining, .manual_ready = true};
	tickrelay_session_options options = {sizeof options, .max_prediction = 12};
	if (argc != 2 || tickrelay_new(&client, argv[1], &joining) ||
	    tickrelay_socket_open(&socket, client) ||
	    tickrelay_session_new(&session, client, &game, &options))
		return 1;
	setvbuf(stdout, NULL, _IOLBF, 0);
	while (take_events(client) && !tickrelay_socket_update(socket, session))
		poll(NULL, 0, 8);

	tickrelay_session_info info = TICKRELAY_INIT(tickrelay_session_info);
	tickrelay_session_get_info(session, &info);
	printf("rollbacks %" PRIu64 "\n", info.rollbacks);
	tickrelay_session_free(session);
	tickrelay_socket_close(socket);
	tickrelay_free(client);
	return 0;
}
