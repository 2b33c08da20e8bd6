/* The C player of test_three_languages.py, which describes the game. */
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>

#include <tickrelay.h>

enum { SEATS = 3, INPUTS_AFTER_MOVE = 60 };

static struct body {
	tickrelay_fixed x, y;
} bodies[SEATS];
static tickrelay_random generator;
static unsigned sent, sent_after_move;

static void push(struct body *body, tickrelay_fixed turns, tickrelay_fixed distance)
{
	body->x = tickrelay_fixed_add(body->x,
				      tickrelay_fixed_mul(tickrelay_fixed_cos(turns), distance));
	body->y = tickrelay_fixed_add(body->y,
				      tickrelay_fixed_mul(tickrelay_fixed_sin(turns), distance));
}

static void pull_to_centre(struct body *body)
{
	tickrelay_fixed root = tickrelay_fixed_sqrt(tickrelay_fixed_length(body->x, body->y));
	push(body, tickrelay_fixed_atan2(body->y, body->x),
	     tickrelay_fixed_div(root, tickrelay_fixed_from_int(-7)));
}

static void simulate(tickrelay_client *client, tickrelay_frame frame)
{
	tickrelay_entry entry = TICKRELAY_INIT(tickrelay_entry);
	while (tickrelay_next_entry(&frame, &entry)) {
		if (entry.type == TICKRELAY_ENTRY_START) {
			tickrelay_random_seed(&generator, entry.seed.data);
		} else if (entry.type == TICKRELAY_ENTRY_INPUT) {
			int number = entry.data.data[0] | entry.data.data[1] << 8;
			printf("input %d %d\n", entry.seat, number);
			push(&bodies[entry.seat], number * 1000,
			     tickrelay_random_between(&generator, 0, TICKRELAY_FIXED_ONE));
		}
	}
	uint64_t hash = TICKRELAY_HASH_START;
	for (struct body *body = bodies; body < bodies + SEATS; body++) {
		pull_to_centre(body);
		hash = tickrelay_hash_int32(tickrelay_hash_int32(hash, body->x), body->y);
	}
	tickrelay_report_hash(client, frame.number, hash);
	printf("frame %" PRIu32 " %" PRIu64 "\n", frame.number, hash);
}

static void send_input(tickrelay_client *client)
{
	uint8_t input[] = {(uint8_t)sent, (uint8_t)(sent >> 8)};
	if (sent_after_move == INPUTS_AFTER_MOVE ||
	    tickrelay_send_input(client, input, sizeof input) != TICKRELAY_OK)
		return;
	sent++;
	tickrelay_info info = TICKRELAY_INIT(tickrelay_info);
	tickrelay_get_info(client, &info);
	if (info.epoch > 1 && ++sent_after_move == INPUTS_AFTER_MOVE)
		printf("sent %u\n", sent);
}

/* False once the connection has closed. */
static bool take_events(tickrelay_client *client)
{
	tickrelay_event event = TICKRELAY_INIT(tickrelay_event);
	while (tickrelay_next_event(client, &event)) {
		if (event.type == TICKRELAY_EVENT_CLOSED)
			return false;
		if (event.type == TICKRELAY_EVENT_FRAME) {
			simulate(client, event.frame);
			send_input(client);
		}
	}
	return true;
}

int main(int argc, char **argv)
{
	tickrelay_client *client;
	tickrelay_socket *socket;
	if (argc != 2 || tickrelay_new(&client, argv[1], NULL) ||
	    tickrelay_socket_open(&socket, client))
		return 1;
	setvbuf(stdout, NULL, _IOLBF, 0);
	do {
		struct pollfd readable = {tickrelay_socket_descriptor(socket), POLLIN, 0};
		poll(&readable, 1, tickrelay_socket_timeout_ms(socket));
		tickrelay_socket_pump(socket);
	} while (take_events(client));
	tickrelay_socket_close(socket);
	tickrelay_free(client);
	return 0;
}
