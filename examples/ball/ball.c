/*
 * A ball game with no server. Even seats have a bat on the left and odd ones on the right, and
 * whoever is host simulates the bats and the ball. All that a host needs is in their properties, so
 * any other player can go on where it stopped. Each player predicts its own bat.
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
static int position, velocity, score, bat_y, ball_kind; /* their numbers in the schema */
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

/* A bat's y counts from the middle, where it starts. */
static float read_bat(int seat)
{
	float y = 0;
	tickrelay_get(client, TICKRELAY_AVATAR(seat), bat_y, &y, sizeof y);
	return y;
}

static bool is_batted(int side, float y)
{
	for (int seat = side; seat < SEATS; seat += 2)
		if (tickrelay_get_entity(client, TICKRELAY_AVATAR(seat), NULL) &&
		    fabsf(HEIGHT / 2.0f + read_bat(seat) - y) <= BAT_REACH)
			return true;
	return false;
}

/* Where up to `*count` of its commands take a bat. The host and the bat's player both use this. */
static float steer_bat(int seat, size_t *count)
{
	float y = read_bat(seat);
	size_t used = 0;
	for (tickrelay_bytes command;
	     used < *count && tickrelay_get_command(client, TICKRELAY_AVATAR(seat), used, &command);
	     used++) {
		int way = command.size ? *(const signed char *)command.data : 0;
		y += (float)((way > 0) - (way < 0)) * BAT_SPEED / STEP_HZ;
		y = fminf(fmaxf(y, -HEIGHT / 2.0f), HEIGHT / 2.0f);
	}
	*count = used;
	return y;
}

/* Two commands a tick let a player catch up after a stall. */
static void simulate_bats(void)
{
	for (int seat = 0; seat < SEATS; seat++) {
		size_t count = 2;
		float y = steer_bat(seat, &count);
		tickrelay_set(client, TICKRELAY_AVATAR(seat), bat_y, &y, sizeof y);
		tickrelay_apply_commands(client, TICKRELAY_AVATAR(seat), count);
	}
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
	size_t all = SIZE_MAX;
	float gap = ball_y - (HEIGHT / 2.0f + steer_bat(own_seat, &all));
	signed char way = gap > 0 ? 1 : -1;
	if (fabsf(gap) > 1)
		tickrelay_add_command(client, TICKRELAY_AVATAR(own_seat), &way, sizeof way);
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
		simulate_bats();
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
	bat_y = tickrelay_find_property(client, "bat_y");
	ball_kind = tickrelay_find_kind(client, "ball");
	if (position < 0 || velocity < 0 || score < 0 || bat_y < 0 || ball_kind < 0) {
		fprintf(stderr, "ball: this room is another game's; create it from room.json\n");
		exit(1);
	}
}

/* After a restart the bat is still there, and the spawn says so. */
static void on_synced(void)
{
	tickrelay_spawn(client, TICKRELAY_AVATAR(own_seat), own_seat, 0);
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
		tickrelay_spawn_kind(client, BALL, ball_kind, TICKRELAY_OWNER_HOST,
				     TICKRELAY_GLOBAL);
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
		} else if (event.type == TICKRELAY_EVENT_TICK) {
			step();
		} else if (event.type == TICKRELAY_EVENT_REFUSED) {
			printf("refused: %s\n", tickrelay_fault_name(event.fault));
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
	tickrelay_options options = TICKRELAY_INIT(tickrelay_options);
	options.tick_events = true;
	tickrelay_status status = tickrelay_new(&client, argc == 2 ? argv[1] : "", &options);
	if (status || (status = tickrelay_socket_open(&socket, client))) {
		fprintf(stderr, "ball: %s\n", tickrelay_status_text(status));
		tickrelay_free(client);
		return 1;
	}
	setlinebuf(stdout);
	do {
		struct pollfd readable = {tickrelay_socket_descriptor(socket), POLLIN, 0};
		poll(&readable, 1, tickrelay_socket_timeout_ms(socket));
		tickrelay_socket_pump(socket);
	} while (take_events());
	tickrelay_socket_close(socket);
	tickrelay_free(client);
	return 0;
}
