/*
 * A whole client. Its game is a sum: each player adds a number every tick, and all must agree.
 *
 *	cc player.c $(pkg-config --cflags --libs tickrelay) -o player
 *	./player TICKET
 */
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

#include <tickrelay.h>

static void simulate(tickrelay_client *client, uint64_t *sum, tickrelay_frame frame)
{
	bool snapshot_wanted = false, ended = false;
	tickrelay_entry entry = TICKRELAY_INIT(tickrelay_entry);
	while (tickrelay_next_entry(&frame, &entry)) {
		if (entry.type == TICKRELAY_ENTRY_INPUT && entry.data.size == 1)
			*sum += entry.data.data[0];
		snapshot_wanted |= entry.type == TICKRELAY_ENTRY_SNAPSHOT_WANTED;
		ended |= entry.type == TICKRELAY_ENTRY_END;
	}
	tickrelay_report_hash(client, frame.number, *sum);
	if (snapshot_wanted)
		tickrelay_offer_snapshot(client, frame.number, sum, sizeof *sum);
	if (ended)
		tickrelay_report_result(client, sum, sizeof *sum);
}

/* False once the connection has closed. */
static bool take_events(tickrelay_client *client, uint64_t *sum)
{
	tickrelay_event event = TICKRELAY_INIT(tickrelay_event);
	bool got_frame = false;
	while (tickrelay_next_event(client, &event)) {
		if (event.type == TICKRELAY_EVENT_FRAME) {
			simulate(client, sum, event.frame);
			got_frame = true;
		} else if (event.type == TICKRELAY_EVENT_SNAPSHOT &&
			   event.data.size == sizeof *sum) {
			memcpy(sum, event.data.data, sizeof *sum);
		} else if (event.type == TICKRELAY_EVENT_FORKED) {
			*sum = 0;
		} else if (event.type == TICKRELAY_EVENT_CLOSED) {
			printf("%s, with the sum %" PRIu64 "\n",
			       tickrelay_reason_name(event.reason), *sum);
			return false;
		}
	}
	if (got_frame)
		tickrelay_send_input(client, &(uint8_t){7}, 1);
	return true;
}

int main(int argc, char **argv)
{
	tickrelay_client *client;
	tickrelay_socket *socket;
	tickrelay_status status = tickrelay_new(&client, argc == 2 ? argv[1] : "", NULL);
	if (status || (status = tickrelay_socket_open(&socket, client))) {
		fprintf(stderr, "player: %s\n", tickrelay_status_text(status));
		tickrelay_free(client);
		return 1;
	}
	uint64_t sum = 0;
	do {
		struct pollfd readable = {tickrelay_socket_descriptor(socket), POLLIN, 0};
		poll(&readable, 1, tickrelay_socket_timeout_ms(socket));
		tickrelay_socket_pump(socket);
	} while (take_events(client, &sum));
	tickrelay_socket_close(socket);
	tickrelay_free(client);
	return 0;
}
