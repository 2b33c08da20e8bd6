/*
 * A player of the click-to-move game. It clicks on each tile that is named in turn, and walks its
 * avatar along the path that the authority gives it. It needs no map.
 *
 *	cc player.c $(pkg-config --cflags --libs tickrelay) -o player
 *	./player TICKET 5 2 15 7
 */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

#include <tickrelay.h>

#include "rules.h"

enum { FRAME_MS = 16 };

static tickrelay_client *client;
static char **clicks;
static int position_property, path_property;
static uint32_t avatar;

static struct tile path[PATH_TILES_MAX];
static size_t path_length, tiles_drawn;
static uint64_t set_off_us;

static void click_or_leave(void)
{
	if (!clicks[0] || !clicks[1]) {
		tickrelay_leave(client);
		return;
	}
	struct tile tile = {strtoul(clicks[0], NULL, 10), strtoul(clicks[1], NULL, 10)};
	tickrelay_message click = {.size = sizeof click,
				   .channel = TICKRELAY_ORDERED,
				   .to = TICKRELAY_TO_AUTHORITY,
				   .kind = CLICK,
				   .at_once = true,
				   .data = {(uint8_t *)&tile, sizeof tile}};
	tickrelay_send_message(client, &click);
	clicks += 2;
}

/* Both ends know the speed, so the walk itself costs no traffic. */
static void draw(void)
{
	uint64_t reached = (tickrelay_now_us() - set_off_us) * TILES_PER_S / 1000000;
	for (; tiles_drawn <= reached && tiles_drawn < path_length; tiles_drawn++)
		printf("step %d,%d\n", path[tiles_drawn].x, path[tiles_drawn].y);
}

static void on_avatar_changed(uint32_t changed)
{
	if (changed & 1u << path_property) {
		path_length = tickrelay_get(client, avatar, path_property, path, sizeof path) /
			      sizeof *path;
		tiles_drawn = 0;
		set_off_us = tickrelay_now_us();
		if (path_length)
			printf("path of %zu tiles\n", path_length);
	}
	if (changed & 1u << position_property) {
		float position[2];
		tickrelay_get(client, avatar, position_property, position, sizeof position);
		printf("position %g,%g\n", position[0], position[1]);
	}
	if (changed && !path_length)
		click_or_leave();
}

static void on_schema(void)
{
	tickrelay_info info = TICKRELAY_INIT(tickrelay_info);
	tickrelay_get_info(client, &info);
	avatar = TICKRELAY_AVATAR(info.seat);
	position_property = tickrelay_find_property(client, "position");
	path_property = tickrelay_find_property(client, "path");
	if (position_property < 0 || path_property < 0) {
		fprintf(stderr, "player: this room is another game's; create it from room.json\n");
		exit(1);
	}
}

/* False once the connection has closed. */
static bool take_events(void)
{
	tickrelay_event event = TICKRELAY_INIT(tickrelay_event);
	while (tickrelay_next_event(client, &event)) {
		if (event.type == TICKRELAY_EVENT_SCHEMA) {
			on_schema();
		} else if (event.type == TICKRELAY_EVENT_ENTER && event.entity == avatar) {
			on_avatar_changed(UINT32_MAX);
		} else if (event.type == TICKRELAY_EVENT_CHANGE && event.entity == avatar) {
			on_avatar_changed(event.properties);
		} else if (event.type == TICKRELAY_EVENT_MESSAGE && event.kind == NO_WAY) {
			printf("no way\n");
			click_or_leave();
		} else if (event.type == TICKRELAY_EVENT_CLOSED) {
			printf("closed: %s\n", tickrelay_reason_name(event.reason));
			return false;
		}
	}
	return true;
}

int main(int argc, char **argv)
{
	tickrelay_socket *socket;
	tickrelay_status status = tickrelay_new(&client, argc > 1 ? argv[1] : "", NULL);
	if (status || (status = tickrelay_socket_open(&socket, client))) {
		fprintf(stderr, "player: %s\n", tickrelay_status_text(status));
		tickrelay_free(client);
		return 1;
	}
	clicks = argv + 2;
	setlinebuf(stdout);
	do {
		int socket_ms = tickrelay_socket_timeout_ms(socket);
		struct pollfd readable = {tickrelay_socket_descriptor(socket), POLLIN, 0};
		poll(&readable, 1, socket_ms < FRAME_MS ? socket_ms : FRAME_MS);
		tickrelay_socket_pump(socket);
		draw();
	} while (take_events());
	tickrelay_socket_close(socket);
	tickrelay_free(client);
	return 0;
}
