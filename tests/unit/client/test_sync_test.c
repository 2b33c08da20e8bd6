/* A session with no client, on a game that can be given each of the usual faults. */
#include "client/c/include/tickrelay.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#include "protocol/entry.h"

enum { FAULTY_FRAME = 17 };
enum fault { NO_FAULT, UNSAVED_FIELD, UNLOADED_FIELD, READS_THE_MARK, STATE_GROWS };

static struct game {
	struct {
		uint8_t sum, late_field;
	} state;
	uint8_t unsaved, last_inputs[3];
	enum fault fault;
	unsigned sounds;
} game;

static size_t save(void *context, uint8_t *state, size_t capacity)
{
	memcpy(state, context, capacity);
	return capacity + (game.fault == STATE_GROWS && game.state.late_field);
}

static bool load(void *context, const uint8_t *state, size_t size)
{
	memcpy(context, state, size - (game.fault == UNLOADED_FIELD));
	return true;
}

static void step(void *context, const tickrelay_step *step)
{
	(void)context;
	memset(game.last_inputs, 0xff, sizeof game.last_inputs);
	for (size_t i = 0; i < step->input_count; i++) {
		game.last_inputs[step->inputs[i].seat] = step->inputs[i].data[0];
		game.state.sum += step->inputs[i].data[0] + step->inputs[i].data[1] + 1;
	}
	game.sounds += tickrelay_session_once(step->session, 1);
	if (step->frame.number != FAULTY_FRAME)
		return;
	game.state.late_field = 1;
	if (game.fault == UNSAVED_FIELD)
		game.state.late_field += game.unsaved++;
	if (game.fault == READS_THE_MARK)
		game.state.late_field += step->inputs[0].confirmed;
}

static void input(void *context, uint32_t frame, uint16_t seat, uint8_t *input)
{
	(void)context;
	*input = (uint8_t)(frame + seat);
}

static const tickrelay_game CALLS = {sizeof CALLS, 2,    sizeof game.state, &game.state, save,
				     load,         step, .input = input};

static tickrelay_session *start(enum fault fault)
{
	tickrelay_session *session;
	tickrelay_session_options options = {sizeof options, .max_prediction = 6,
					     .sync_test = true};
	game = (struct game){.fault = fault};
	assert_int_equal(tickrelay_session_new(&session, NULL, &CALLS, &options), TICKRELAY_OK);
	return session;
}

static tickrelay_session_info play_40(enum fault fault, tickrelay_status expected)
{
	tickrelay_session_info info = TICKRELAY_INIT(tickrelay_session_info);
	tickrelay_session *session = start(fault);
	tickrelay_status status = TICKRELAY_OK;
	for (int frame = 0; frame < 40; frame++)
		status = tickrelay_session_play_local(session, 2);
	assert_int_equal(status, expected);
	tickrelay_session_get_info(session, &info);
	tickrelay_session_free(session);
	return info;
}

static void a_sound_game_is_rolled_back_at_each_frame_and_heard_once(void **state)
{
	(void)state;
	tickrelay_session_info info = play_40(NO_FAULT, TICKRELAY_OK);
	assert_int_equal(info.rollbacks, 40);
	assert_int_equal(info.deepest_rollback, 6);
	assert_int_equal(game.sounds, 40);
}

static void each_fault_is_found_at_its_frame_and_byte(void **state)
{
	(void)state;
	static const enum fault FAULTS[] = {UNSAVED_FIELD, READS_THE_MARK, UNLOADED_FIELD};
	for (size_t i = 0; i < sizeof FAULTS / sizeof *FAULTS; i++) {
		tickrelay_session_info info = play_40(FAULTS[i], TICKRELAY_OUT_OF_SYNC);
		/* A bad load shows in the state that was loaded, before any step. */
		assert_int_equal(info.mismatch_frame,
				 FAULTS[i] == UNLOADED_FIELD ? FAULTY_FRAME - 5 : FAULTY_FRAME);
		assert_int_equal(info.mismatch_byte, 1);
	}
	play_40(STATE_GROWS, TICKRELAY_TOO_LARGE);
}

static void play(tickrelay_session *session, struct entry entry, const char *expected_inputs)
{
	uint8_t bytes[64];
	struct writer writer = writer_of(bytes, sizeof bytes);
	tickrelay_session_info info = TICKRELAY_INIT(tickrelay_session_info);
	tickrelay_session_get_info(session, &info);
	entry_write(&writer, &entry);
	tickrelay_frame frame = {info.frames, {bytes, writer_size(&writer)}};
	assert_int_equal(tickrelay_session_play(session, &frame), TICKRELAY_OK);
	assert_memory_equal(game.last_inputs, expected_inputs, sizeof game.last_inputs);
}

static void a_log_gives_one_input_for_each_who_is_there(void **state)
{
	(void)state;
	const struct bytes a = {(const uint8_t *)"a", 1}, long_b = {(const uint8_t *)"bbbbb", 5};
	tickrelay_session *session = start(NO_FAULT);
	play(session, (struct entry){ENTRY_JOINED, .seat = 2}, "\xff\xff\0");
	play(session, (struct entry){ENTRY_INPUT, 2, .data = a}, "\xff\xff\x61");
	play(session, (struct entry){ENTRY_INPUT, 1, .data = a}, "\xff\xff\x61");
	play(session, (struct entry){ENTRY_JOINED, .seat = 0}, "\0\xff\x61");
	play(session, (struct entry){ENTRY_INPUT, 0, .data = long_b}, "b\xff\x61");
	play(session, (struct entry){ENTRY_AWAY, .seat = 2}, "b\xff\0");
	play(session, (struct entry){.kind = ENTRY_SNAPSHOT_WANTED}, "b\xff\0");
	play(session, (struct entry){ENTRY_LEFT, .seat = 0}, "\xff\xff\0");
	assert_int_equal(tickrelay_session_play(session, &(tickrelay_frame){.number = 99}),
			 TICKRELAY_INVALID);
	assert_int_equal(tickrelay_session_update(session, 0), TICKRELAY_NOT_ALLOWED);
	tickrelay_session_free(session);
}

static void what_is_beyond_a_limit_is_refused(void **state)
{
	(void)state;
	tickrelay_session *session;
	tickrelay_game games[] = {CALLS, CALLS, CALLS};
	games[0].input_bytes = TICKRELAY_INPUT_MAX + 1;
	games[1].state_bytes_max = TICKRELAY_STATE_MAX + 1;
	games[2].load = NULL;
	for (int i = 0; i < 3; i++)
		assert_int_equal(tickrelay_session_new(&session, NULL, &games[i], NULL),
				 i < 2 ? TICKRELAY_TOO_LARGE : TICKRELAY_INVALID);
	tickrelay_session_options deep = {sizeof deep,
					  .max_prediction = TICKRELAY_PREDICTION_MAX + 1};
	assert_int_equal(tickrelay_session_new(&session, NULL, &CALLS, &deep), TICKRELAY_INVALID);
	assert_null(session);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_sound_game_is_rolled_back_at_each_frame_and_heard_once),
		cmocka_unit_test(each_fault_is_found_at_its_frame_and_byte),
		cmocka_unit_test(a_log_gives_one_input_for_each_who_is_there),
		cmocka_unit_test(what_is_beyond_a_limit_is_refused),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
