/*
 * A fencing game for two, with rollback. docs/game/rollback.md explains it.
 *
 *	cc *.c $(pkg-config --cflags --libs tickrelay) -o duel
 */
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "game.h"
#include "terminal.h"

enum { PICTURE_MS = 8, MAX_PREDICTION = 12 };

static struct game game;
static volatile sig_atomic_t is_interrupted;

static void note_interrupt(int number)
{
	is_interrupted = number;
}

static void check(tickrelay_status status)
{
	if (status) {
		fprintf(stderr, "duel: %s\n", tickrelay_status_text(status));
		exit(1);
	}
}

static tickrelay_session *start_session(tickrelay_client *client)
{
	tickrelay_session *session;
	tickrelay_game calls = game_calls(&game);
	tickrelay_session_options options = TICKRELAY_INIT(tickrelay_session_options);
	options.max_prediction = MAX_PREDICTION;
	options.sync_test = !client;
	check(tickrelay_session_new(&session, client, &calls, &options));
	return session;
}

static void finish(tickrelay_session *session, tickrelay_status status)
{
	tickrelay_session_info info = TICKRELAY_INIT(tickrelay_session_info);
	tickrelay_session_get_info(session, &info);
	tickrelay_session_free(session);
	if (status == TICKRELAY_OUT_OF_SYNC)
		fprintf(stderr, "duel: frame %" PRIu32 " differs at byte %zu\n",
			info.mismatch_frame, info.mismatch_byte);
	check(status);
	printf("\n%d:%d after %" PRIu64 " rollbacks and %" PRIu64 " late inputs\n",
	       game.duel.fencers[0].score, game.duel.fencers[1].score, info.rollbacks,
	       info.late_inputs);
}

static void test_with_bots(void)
{
	tickrelay_session *session = start_session(NULL);
	tickrelay_status status = TICKRELAY_OK;
	while (!status && !duel_is_over(&game.duel))
		status = tickrelay_session_play_local(session, 2);
	finish(session, status);
}

static void test_with_replay(const char *path)
{
	tickrelay_replay *replay;
	check(tickrelay_replay_open(&replay, path));
	tickrelay_session *session = start_session(NULL);
	tickrelay_status status = TICKRELAY_OK;
	for (tickrelay_frame frame; !status && tickrelay_replay_next(replay, &frame);)
		status = tickrelay_session_play(session, &frame);
	tickrelay_replay_close(replay);
	finish(session, status);
}

static void show_roster(tickrelay_event *roster)
{
	static const char *const PRESENCES[] = {"absent", "loading", "ready", "away"};
	tickrelay_entry entry = TICKRELAY_INIT(tickrelay_entry);
	while (tickrelay_next_entry(&roster->frame, &entry))
		if (entry.type == TICKRELAY_ENTRY_SEAT)
			printf("seat %d is %s\n", entry.seat,
			       PRESENCES[roster->data.data[entry.seat]]);
}

/* False once the connection has closed. */
static bool take_events(tickrelay_client *client)
{
	tickrelay_event event = TICKRELAY_INIT(tickrelay_event);
	while (tickrelay_next_event(client, &event)) {
		if (event.type == TICKRELAY_EVENT_ROSTER) {
			show_roster(&event); /* a larger game would load its level now */
			tickrelay_ready(client);
		} else if (event.type == TICKRELAY_EVENT_CLOSED) {
			printf("\nclosed: %s", tickrelay_reason_name(event.reason));
			return false;
		}
	}
	return true;
}

/* A predicted win may yet be taken back, so only the confirmed state ends the match. */
static void leave_if_over(tickrelay_client *client, tickrelay_session *session)
{
	static bool has_left;
	struct duel final;
	char score[32];
	memcpy(&final, tickrelay_session_confirmed_state(session).data, sizeof final);
	if (has_left || !(duel_is_over(&final) || is_interrupted))
		return;
	int size = sprintf(score, "%d:%d", final.fencers[0].score, final.fencers[1].score);
	tickrelay_report_result(client, score, (size_t)size);
	tickrelay_leave(client);
	has_left = true;
}

static void draw(void)
{
	for (; game.beeps; game.beeps--)
		terminal_beep();
	terminal_draw(&game.duel);
	fflush(stdout);
}

static void play(const char *ticket)
{
	tickrelay_client *client;
	tickrelay_socket *socket;
	tickrelay_options options = TICKRELAY_INIT(tickrelay_options);
	options.manual_ready = true;
	check(tickrelay_new(&client, ticket, &options));
	check(tickrelay_socket_open(&socket, client));
	tickrelay_session *session = start_session(client);
	signal(SIGINT, note_interrupt);
	while (take_events(client)) {
		check(tickrelay_socket_update(socket, session));
		leave_if_over(client, session);
		draw();
		poll(NULL, 0, PICTURE_MS);
	}
	finish(session, TICKRELAY_OK);
	tickrelay_socket_close(socket);
	tickrelay_free(client);
}

int main(int argc, char **argv)
{
	game = (struct game){duel_new(), .is_bot = argc > 1 && argv[1][0] == '-'};
	if (argc == 2 && !strcmp(argv[1], "--sync-test")) {
		test_with_bots();
	} else if (argc == 3 && !strcmp(argv[1], "--sync-test")) {
		test_with_replay(argv[2]);
	} else if (argc == 3 && !strcmp(argv[1], "--bot")) {
		play(argv[2]);
	} else if (argc == 2 && !game.is_bot && terminal_open()) {
		play(argv[1]);
	} else {
		fprintf(stderr, "Usage: duel TICKET    (in a terminal; keys: a, s, d and space)\n"
				"       duel --bot TICKET\n"
				"       duel --sync-test [REPLAY]\n");
		return 2;
	}
	return 0;
}
