/*
 * The server of a click-to-move game. Players send only clicks. It finds the way, publishes the
 * path when a move starts and the position when it ends, and sends nothing in between.
 *
 *	cc authority.c map.c $(pkg-config --cflags --libs tickrelay) -o authority
 *	./authority TICKET
 */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tickrelay.h>

#include "map.h"

enum {
	SEATS = 64,
	TICK_HZ = 20,
	SUB_STEPS = 4,
	SUB_STEPS_PER_TILE = TICK_HZ * SUB_STEPS / TILES_PER_S,
};

struct walker {
	bool seated, clicked;
	struct tile at, click, path[PATH_TILES_MAX];
	int path_length, sub_steps; /* both 0 at rest */
};

static tickrelay_client *client;
static int position_property, path_property;
static bool synced;
static struct walker walkers[SEATS];

static void publish_path(uint16_t seat)
{
	const struct walker *walker = &walkers[seat];
	tickrelay_set(client, TICKRELAY_AVATAR(seat), path_property, walker->path,
		      walker->path_length * sizeof *walker->path);
}

static void stop(uint16_t seat)
{
	struct walker *walker = &walkers[seat];
	float position[2] = {walker->at.x, walker->at.y};
	walker->path_length = walker->sub_steps = 0;
	tickrelay_set(client, TICKRELAY_AVATAR(seat), position_property, position, sizeof position);
	publish_path(seat);
}

static void obey_click(uint16_t seat)
{
	struct walker *walker = &walkers[seat];
	int length = map_find_path(walker->at, walker->click, walker->path);
	walker->clicked = false;
	if (length > 1) {
		walker->path_length = length;
		walker->sub_steps = 0;
		publish_path(seat);
		return;
	}
	if (walker->path_length)
		stop(seat);
	tickrelay_message refusal = {.size = sizeof refusal,
				     .to = TICKRELAY_TO_SEATS,
				     .seats = &seat,
				     .seat_count = 1,
				     .kind = NO_WAY,
				     .data = {(uint8_t *)&walker->click, sizeof walker->click}};
	tickrelay_send_message(client, &refusal);
}

/* Sub-steps let a walker turn, and a game test for hits, more finely than once a tick. */
static void sub_step(uint16_t seat)
{
	struct walker *walker = &walkers[seat];
	if (walker->clicked && walker->sub_steps % SUB_STEPS_PER_TILE == 0)
		obey_click(seat);
	if (!walker->path_length)
		return;
	int reached = ++walker->sub_steps / SUB_STEPS_PER_TILE;
	walker->at = walker->path[reached];
	if (reached == walker->path_length - 1)
		stop(seat);
}

/* Avatars are ours, not their players', so that the library restores them after a relay's crash. */
static void match_avatars_to_seats(void)
{
	tickrelay_info info = TICKRELAY_INIT(tickrelay_info);
	tickrelay_get_info(client, &info);
	for (int seat = 0; seat < SEATS; seat++) {
		tickrelay_entity avatar = TICKRELAY_INIT(tickrelay_entity);
		bool exists = tickrelay_get_entity(client, TICKRELAY_AVATAR(seat), &avatar);
		if (walkers[seat].seated && !exists)
			tickrelay_spawn(client, TICKRELAY_AVATAR(seat), info.seat, 0);
		else if (!walkers[seat].seated && exists)
			tickrelay_remove(client, TICKRELAY_AVATAR(seat));
	}
}

static void tick(void)
{
	match_avatars_to_seats();
	for (int step = 0; step < SUB_STEPS; step++)
		for (int seat = 0; seat < SEATS; seat++)
			sub_step(seat);
}

static void read_roster(tickrelay_frame frame)
{
	tickrelay_entry entry = TICKRELAY_INIT(tickrelay_entry);
	while (tickrelay_next_entry(&frame, &entry))
		if (entry.type == TICKRELAY_ENTRY_SEAT && entry.seat < SEATS)
			walkers[entry.seat].seated = entry.role == TICKRELAY_PLAYER;
		else if (entry.type == TICKRELAY_ENTRY_LEFT && entry.seat < SEATS)
			walkers[entry.seat] = (struct walker){0};
}

/* A player may send anything at all. */
static void read_click(const tickrelay_event *event)
{
	if (event->kind != CLICK || event->data.size != sizeof(struct tile) ||
	    event->seat >= SEATS || !walkers[event->seat].seated)
		return;
	memcpy(&walkers[event->seat].click, event->data.data, sizeof(struct tile));
	walkers[event->seat].clicked = true;
}

static void on_schema(void)
{
	position_property = tickrelay_find_property(client, "position");
	path_property = tickrelay_find_property(client, "path");
	if (position_property < 0 || path_property < 0) {
		fprintf(stderr,
			"authority: this room is another game's; create it from room.json\n");
		exit(1);
	}
}

/* If this program was restarted, each avatar goes on from where it last stood still. */
static void adopt_avatars(void)
{
	for (int seat = 0; seat < SEATS; seat++) {
		float at[2];
		if (!tickrelay_get(client, TICKRELAY_AVATAR(seat), position_property, at,
				   sizeof at))
			continue;
		walkers[seat].at = (struct tile){(uint8_t)at[0], (uint8_t)at[1]};
		stop(seat);
	}
}

/* False once the connection has closed. */
static bool take_events(void)
{
	tickrelay_event event = TICKRELAY_INIT(tickrelay_event);
	while (tickrelay_next_event(client, &event)) {
		if (event.type == TICKRELAY_EVENT_SCHEMA) {
			on_schema();
		} else if (event.type == TICKRELAY_EVENT_SYNCED && !synced) {
			adopt_avatars();
			synced = true;
		} else if (event.type == TICKRELAY_EVENT_FRAME ||
			   event.type == TICKRELAY_EVENT_SNAPSHOT) {
			read_roster(event.frame);
		} else if (event.type == TICKRELAY_EVENT_MESSAGE) {
			read_click(&event);
		} else if (event.type == TICKRELAY_EVENT_CLOSED) {
			printf("closed: %s\n", tickrelay_reason_name(event.reason));
			return false;
		}
	}
	return true;
}

static void sleep_until(tickrelay_socket *socket, uint64_t due_us)
{
	uint64_t now_us = tickrelay_now_us();
	int due_ms = due_us > now_us ? (int)((due_us - now_us + 999) / 1000) : 0;
	int socket_ms = tickrelay_socket_timeout_ms(socket);
	struct pollfd readable = {tickrelay_socket_descriptor(socket), POLLIN, 0};
	poll(&readable, 1, due_ms < socket_ms ? due_ms : socket_ms);
}

int main(int argc, char **argv)
{
	tickrelay_socket *socket;
	tickrelay_status status = tickrelay_new(&client, argc == 2 ? argv[1] : "", NULL);
	if (status || (status = tickrelay_socket_open(&socket, client))) {
		fprintf(stderr, "authority: %s\n", tickrelay_status_text(status));
		tickrelay_free(client);
		return 1;
	}
	/* The schedule is absolute, so ticks that are late are made up for. */
	uint64_t next_tick_us = tickrelay_now_us();
	do {
		for (; next_tick_us <= tickrelay_now_us(); next_tick_us += 1000000 / TICK_HZ)
			if (synced)
				tick();
		sleep_until(socket, next_tick_us);
		tickrelay_socket_pump(socket);
	} while (take_events());
	tickrelay_socket_close(socket);
	tickrelay_free(client);
	return 0;
}
