/*
 * A ball game with no server. Each player moves its own bat, even seats on the left and odd ones
 * on the right, and whoever is host also simulates the ball. All that a host needs is in the
 * ball's properties, so any other player can go on where it stopped.
 *
 *	cc ball.c $(pkg-config --cflags --libs tickrelay) -lm -o ball
 *	./ball TICKET
 */
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

#include <tickrelay.h>

enum { BALL = 1, SEATS = 16, STEP_HZ = 30 };
enum { WIDTH = 100, HEIGHT = 60, BAT_REACH = 5, BAT_SPEED = 15, SERVE_SPEED = 80 };

struct ball {
	float position[2], velocity[2];
	uint16_t score[2];
};

static tickrelay_client *client;
static int position = -1, velocity, score; /* the properties' numbers */
static uint16_t own_seat;
static bool hosting;

static bool read_ball(struct ball *ball)
{
	return tickrelay_get(client, BALL, position, ball->position, sizeof ball->position) &&
	       tickrelay_get(client, BALL, velocity, ball->velocity, sizeof ball->velocity) &&
	       tickrelay_get(client, BALL, score, ball->score, sizeof ball->score);
}

/* Only the values that have changed reach the other players. */
static void write_ball(const struct ball *ball)
{
	tickrelay_set(client, BALL, position, ball->position, sizeof ball->position);
	tickrelay_set(client, BALL, velocity, ball->velocity, sizeof ball->velocity);
	tickrelay_set(client, BALL, score, ball->score, sizeof ball->score);
}

static void serve(struct ball *ball)
{
	int goals = ball->score[0] + ball->score[1];
	ball->position[0] = WIDTH / 2.0f;
	ball->position[1] = HEIGHT / 2.0f;
	ball->velocity[0] = goals % 2 ? SERVE_SPEED : -SERVE_SPEED;
	ball->velocity[1] = SERVE_SPEED / 2.0f * cosf((float)goals);
}

static bool is_batted(int side, float y)
{
	for (int seat = side; seat < SEATS; seat += 2) {
		float bat[2];
		if (tickrelay_get(client, TICKRELAY_AVATAR(seat), position, bat, sizeof bat) &&
		    fabsf(bat[1] - y) <= BAT_REACH)
			return true;
	}
	return false;
}

static void simulate(struct ball *ball)
{
	float x = ball->position[0] + ball->velocity[0] / STEP_HZ;
	float y = ball->position[1] + ball->velocity[1] / STEP_HZ;
	ball->position[0] = fminf(fmaxf(x, 0), WIDTH);
	ball->position[1] = fminf(fmaxf(y, 0), HEIGHT);
	if (y < 0 || y > HEIGHT)
		ball->velocity[1] *= -1;
	if (x >= 0 && x <= WIDTH)
		return;
	int side = x > WIDTH;
	if (is_batted(side, y)) {
		ball->velocity[0] *= -1.2f;
		ball->velocity[1] += BAT_SPEED;
	} else {
		ball->score[!side]++;
		serve(ball);
	}
}

/* Where a game would read its controls, this one follows the ball. */
static void move_bat(float ball_y)
{
	float bat[2] = {0}, stride = (float)BAT_SPEED / STEP_HZ;
	tickrelay_get(client, TICKRELAY_AVATAR(own_seat), position, bat, sizeof bat);
	bat[1] += fminf(fmaxf(ball_y - bat[1], -stride), stride);
	tickrelay_set(client, TICKRELAY_AVATAR(own_seat), position, bat, sizeof bat);
}

static void show(const char *what, const struct ball *ball, const float at[2])
{
	printf("%s %.2f,%.2f heading %.2f,%.2f score %d:%d\n", what, at[0], at[1],
	       ball->velocity[0], ball->velocity[1], ball->score[0], ball->score[1]);
}

static void step(void)
{
	struct ball ball;
	float shown[3];
	if (!read_ball(&ball))
		return;
	if (hosting) {
		simulate(&ball);
		write_ball(&ball);
	}
	if (!tickrelay_interpolate(client, BALL, tickrelay_now_us(), shown))
		return;
	show("ball", &ball, shown);
	move_bat(shown[1]);
}

static void on_schema(void)
{
	tickrelay_info info = TICKRELAY_INIT(tickrelay_info);
	tickrelay_get_info(client, &info);
	own_seat = info.seat;
	position = tickrelay_find_property(client, "position");
	velocity = tickrelay_find_property(client, "velocity");
	score = tickrelay_find_property(client, "score");
	if (position < 0 || velocity < 0 || score < 0) {
		fprintf(stderr, "ball: this room is another game's; create it from room.json\n");
		exit(1);
	}
}

/* After a restart the bat is still there, and the spawn says so. */
static void on_synced(void)
{
	float bat[2] = {own_seat % 2 ? WIDTH : 0, HEIGHT / 2.0f};
	if (tickrelay_spawn(client, TICKRELAY_AVATAR(own_seat), own_seat, 0) == TICKRELAY_OK)
		tickrelay_set(client, TICKRELAY_AVATAR(own_seat), position, bat, sizeof bat);
}

/* A new host is told only once it has all the state, so no ball means that there never was one. */
static void on_host(uint16_t seat)
{
	struct ball ball = {0};
	hosting = seat == own_seat;
	if (!hosting)
		return;
	if (!read_ball(&ball)) {
		serve(&ball);
		tickrelay_spawn(client, BALL, TICKRELAY_OWNER_HOST, TICKRELAY_GLOBAL);
		write_ball(&ball);
	}
	show("hosting from", &ball, ball.position);
}

/* False once the connection has closed. */
static bool take_events(void)
{
	tickrelay_event event = TICKRELAY_INIT(tickrelay_event);
	while (tickrelay_next_event(client, &event)) {
		if (event.type == TICKRELAY_EVENT_SCHEMA) {
			on_schema();
		} else if (event.type == TICKRELAY_EVENT_SYNCED) {
			on_synced();
		} else if (event.type == TICKRELAY_EVENT_HOST) {
			on_host(event.seat);
		} else if (event.type == TICKRELAY_EVENT_REFUSED) {
			printf("refused: %s\n", tickrelay_fault_name(event.fault));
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
		fprintf(stderr, "ball: %s\n", tickrelay_status_text(status));
		tickrelay_free(client);
		return 1;
	}
	setlinebuf(stdout);
	uint64_t next_step_us = tickrelay_now_us();
	do {
		for (; next_step_us <= tickrelay_now_us(); next_step_us += 1000000 / STEP_HZ)
			step();
		sleep_until(socket, next_step_us);
		tickrelay_socket_pump(socket);
	} while (take_events());
	tickrelay_socket_close(socket);
	tickrelay_free(client);
	return 0;
}
