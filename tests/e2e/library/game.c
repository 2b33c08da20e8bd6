/*
 * A game for the library's tests, in what C99 and C++ share, for POSIX and Windows. It sends an
 * input for each frame, and prints how many inputs of anyone it has seen.
 *
 *	game TICKET [IPV6_ADDRESS_OF_IPV4ONLY_ARPA]
 */
#ifdef _WIN32
#include <winsock2.h>
#include <ws2tcpip.h>
#define poll WSAPoll
#else
#include <arpa/inet.h>
#include <poll.h>
#endif
#include <stdio.h>

#include <tickrelay.h>

/* The library has these names inside, and a game may have them too. */
int client_close, platform_now_us, ticket_decode, replay_reader_open;

static void play(tickrelay_client *client, tickrelay_frame frame)
{
	static unsigned inputs;
	tickrelay_entry entry = TICKRELAY_INIT(tickrelay_entry);
	while (tickrelay_next_entry(&frame, &entry))
		inputs += entry.type == TICKRELAY_ENTRY_INPUT;
	tickrelay_send_input(client, "x", 1);
	printf("frame %u %u\n", (unsigned)frame.number, inputs);
}

static bool take_events(tickrelay_client *client)
{
	tickrelay_event event = TICKRELAY_INIT(tickrelay_event);
	while (tickrelay_next_event(client, &event)) {
		if (event.type == TICKRELAY_EVENT_FRAME)
			play(client, event.frame);
		if (event.type == TICKRELAY_EVENT_CLOSED) {
			printf("closed %s\n", tickrelay_reason_name(event.reason));
			return false;
		}
	}
	return fflush(stdout) == 0;
}

static void describe_library(void)
{
	tickrelay_replay *replay;
	printf("version %u %u\n", (unsigned)tickrelay_version(), TICKRELAY_VERSION_NUMBER);
	printf("replay %s\n", tickrelay_status_text(tickrelay_replay_open(&replay, "")));
	tickrelay_replay_close(replay);
}

static void print_log(void *prefix, const char *line)
{
	printf("%s %s\n", (const char *)prefix, line);
}

int main(int argc, char **argv)
{
	tickrelay_client *client;
	tickrelay_socket *udp;
	char prefix[] = "log";
	tickrelay_options options = TICKRELAY_INIT(tickrelay_options);
	options.log = print_log;
	options.log_context = prefix;
	describe_library();
	if (argc < 2 || tickrelay_new(&client, argv[1], &options) ||
	    tickrelay_socket_open(&udp, client))
		return 1;
	uint8_t answer[16];
	bool has_answer = argc > 2 && inet_pton(AF_INET6, argv[2], answer) == 1;
	do {
		struct pollfd readable = {tickrelay_socket_descriptor(udp), POLLIN, 0};
		poll(&readable, 1, tickrelay_socket_timeout_ms(udp));
		tickrelay_socket_pump(udp);
		if (has_answer && tickrelay_socket_needs_nat64(udp))
			tickrelay_socket_set_nat64(udp, answer);
	} while (take_events(client));
	tickrelay_socket_close(udp);
	tickrelay_free(client);
	return 0;
}
