/*
 * A game that prints what it is told. Tests compile it with a release's header and run it on
 * today's library. Usage: old_game recording FILE | replay FILE | live TICKET
 */
#include <inttypes.h>
#include <poll.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickrelay.h>

enum { JOIN_NONCE_OFFSET = 30, NONCE_BYTES = 16, VALUE_BYTES_MAX = 1000 };

static uint8_t recorded_nonce[NONCE_BYTES];

static void require(tickrelay_status status)
{
	if (status == TICKRELAY_OK)
		return;
	printf("status %d: %s\n", status, tickrelay_status_text(status));
	exit(EXIT_FAILURE);
}

static void print_hex(tickrelay_bytes bytes)
{
	fputs(bytes.size ? " " : " -", stdout);
	for (size_t i = 0; i < bytes.size; i++)
		printf("%02x", bytes.data[i]);
}

static void print_frame(tickrelay_frame frame)
{
	tickrelay_entry entry = TICKRELAY_INIT(tickrelay_entry);
	printf("frame %" PRIu32 "\n", frame.number);
	while (tickrelay_next_entry(&frame, &entry)) {
		if (entry.type == TICKRELAY_ENTRY_INPUT) {
			printf("input %u %u", entry.seat, entry.sequence);
		} else {
			printf("entry %d %u %d %d %" PRIu32, entry.type, entry.seat, entry.role,
			       entry.reason, entry.frame);
			print_hex(entry.seed);
			print_hex(entry.name);
		}
		print_hex(entry.data);
		putchar('\n');
	}
}

static void print_entity(const tickrelay_client *client, uint32_t id)
{
	tickrelay_entity entity = TICKRELAY_INIT(tickrelay_entity);
	tickrelay_property property = TICKRELAY_INIT(tickrelay_property);
	uint8_t value[VALUE_BYTES_MAX];

	if (!tickrelay_get_entity(client, id, &entity))
		return;
	printf("entity %" PRIu32 " %u", id, entity.owner);
	for (int i = 0; tickrelay_get_property(client, i, &property); i++)
		print_hex((tickrelay_bytes){value,
					    tickrelay_get(client, id, i, value, sizeof value)});
	putchar('\n');
}

/* False once the client has closed. */
static bool print_events(tickrelay_client *client)
{
	tickrelay_event event = TICKRELAY_INIT(tickrelay_event);
	while (tickrelay_next_event(client, &event)) {
		if (event.type == TICKRELAY_EVENT_FRAME) {
			print_frame(event.frame);
		} else if (event.type == TICKRELAY_EVENT_MESSAGE) {
			printf("message %u %d %u", event.seat, event.channel, event.kind);
			print_hex(event.data);
			putchar('\n');
		} else if (event.type == TICKRELAY_EVENT_ENTER ||
			   event.type == TICKRELAY_EVENT_CHANGE) {
			print_entity(client, event.entity);
		} else if (event.type == TICKRELAY_EVENT_LEAVE) {
			printf("entity %" PRIu32 " gone\n", event.entity);
		} else if (event.type == TICKRELAY_EVENT_CLOSED) {
			printf("closed %s\n", tickrelay_reason_name(event.reason));
			return false;
		}
	}
	return true;
}

static void give_recorded_nonce(void *const out, const size_t size)
{
	for (size_t i = 0; i < size; i++)
		((uint8_t *)out)[i] = recorded_nonce[i % NONCE_BYTES];
}

static void transmit_to_nobody(tickrelay_client *client, uint64_t now_us)
{
	uint8_t datagram[TICKRELAY_DATAGRAM_MAX];
	tickrelay_address to;
	while (tickrelay_transmit(client, datagram, &to, now_us))
		;
}

/* The relay's datagrams are only good for a client that draws the nonce of the first JOIN. */
static void play_recording(const char *path)
{
	static randombytes_implementation rigged = {.buf = give_recorded_nonce};
	char ticket[2048], way[8], time[24], hex[2 * TICKRELAY_DATAGRAM_MAX + 1];
	uint8_t datagram[TICKRELAY_DATAGRAM_MAX];
	tickrelay_client *client = NULL;
	FILE *file = fopen(path, "r");

	require(file && fscanf(file, "%2047s", ticket) == 1 ? TICKRELAY_OK
							    : TICKRELAY_SYSTEM_ERROR);
	randombytes_set_implementation(&rigged);
	while (fscanf(file, "%23s %7s %2400s", time, way, hex) == 3) {
		uint64_t now_us = strtoull(time, NULL, 10);
		size_t size = 0;
		sodium_hex2bin(datagram, sizeof datagram, hex, strlen(hex), NULL, &size, NULL);
		if (!client) {
			memcpy(recorded_nonce, datagram + JOIN_NONCE_OFFSET, NONCE_BYTES);
			require(tickrelay_new(&client, ticket, NULL));
		}
		if (strcmp(way, "down") == 0)
			tickrelay_receive(client, datagram, size, now_us);
		transmit_to_nobody(client, now_us);
		print_events(client);
	}
	tickrelay_free(client);
	(void)fclose(file);
}

static void play_replay(const char *path)
{
	tickrelay_replay_info info = TICKRELAY_INIT(tickrelay_replay_info);
	tickrelay_replay *replay;

	require(tickrelay_replay_open(&replay, path));
	for (tickrelay_frame frame; tickrelay_replay_next(replay, &frame);)
		print_frame(frame);
	tickrelay_replay_get_info(replay, &info);
	printf("replay %s %" PRIu32 " %s\n", info.room, info.tick_hz,
	       info.complete ? "complete" : "incomplete");
	tickrelay_replay_close(replay);
}

static void play_live(const char *ticket)
{
	tickrelay_client *client;
	tickrelay_socket *socket;

	require(tickrelay_new(&client, ticket, NULL));
	require(tickrelay_socket_open(&socket, client));
	do {
		struct pollfd readable = {tickrelay_socket_descriptor(socket), POLLIN, 0};
		(void)fflush(stdout);
		poll(&readable, 1, tickrelay_socket_timeout_ms(socket));
		tickrelay_socket_pump(socket);
	} while (print_events(client));
	tickrelay_socket_close(socket);
	tickrelay_free(client);
}

int main(int argc, char **argv)
{
	require(argc == 3 ? TICKRELAY_OK : TICKRELAY_INVALID);
	if (strcmp(argv[1], "recording") == 0)
		play_recording(argv[2]);
	else if (strcmp(argv[1], "replay") == 0)
		play_replay(argv[2]);
	else
		play_live(argv[2]);
	return EXIT_SUCCESS;
}
