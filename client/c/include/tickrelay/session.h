/*
 * A session runs a game's simulation for it: it sends one input a tick, predicts, rolls back, and
 * sees to hashes, snapshots, late joins, forks and desyncs. See docs/game/rollback.md.
 */
#ifndef TICKRELAY_SESSION_H
#define TICKRELAY_SESSION_H

#include "client.h"
#include "frames.h"

#ifdef __cplusplus
extern "C" {
#endif

#define TICKRELAY_PREDICTION_MAX 64
#define TICKRELAY_INPUT_DELAY_MAX 64
#define TICKRELAY_STATE_MAX (64 * 1024 * 1024)

typedef struct tickrelay_session tickrelay_session;

typedef struct tickrelay_input {
	uint16_t seat;
	/* Otherwise it is predicted. A right prediction is not stepped again, so no rule may read
	 * this. */
	bool confirmed;
	const uint8_t
		*data; /* the game's `input_bytes`; zeros at first, and while the player is away */
} tickrelay_input;

typedef struct tickrelay_step {
	size_t size;
	/* Its only entries are START, SEAT, JOINED, AWAY, LEFT, PAUSED, RESUMED and END. */
	tickrelay_frame frame;
	/* One for each who has joined and not left, by seat. */
	const tickrelay_input *inputs;
	size_t input_count;
	tickrelay_session *session;
} tickrelay_step;

/* Gives the state's size, even if that is over `capacity`. Equal states must give equal bytes. */
typedef size_t (*tickrelay_save_function)(void *context, uint8_t *state, size_t capacity);
/* False if the bytes are no state. A snapshot's come from other players. */
typedef bool (*tickrelay_load_function)(void *context, const uint8_t *state, size_t size);
typedef void (*tickrelay_step_function)(void *context, const tickrelay_step *step);
/* Fills in the input, which starts as zeros. It is asked once for a frame. */
typedef void (*tickrelay_input_function)(void *context, uint32_t frame, uint16_t seat,
					 uint8_t *input);
/*
 * A frame has become final, and these are all its entries. Also told the START, SEAT, JOINED and
 * AWAY entries of a snapshot that has been loaded. The game's state may be that of a later frame.
 */
typedef void (*tickrelay_confirm_function)(void *context, const tickrelay_frame *frame);

typedef struct tickrelay_game {
	size_t size;
	size_t input_bytes;     /* 1 to TICKRELAY_INPUT_MAX */
	size_t state_bytes_max; /* 1 to TICKRELAY_STATE_MAX */
	void *context;
	tickrelay_save_function save;
	tickrelay_load_function load;
	tickrelay_step_function step;
	tickrelay_input_function input;     /* NULL for one who only watches */
	tickrelay_confirm_function confirm; /* may be NULL */
} tickrelay_game;

typedef struct tickrelay_session_options {
	size_t size;
	uint32_t input_delay;     /* frames between an input and its step */
	uint32_t max_prediction;  /* frames beyond the confirmed ones; 0 is plain lockstep */
	uint32_t catch_up_frames; /* the most that one update confirms; 0 means 64 */
	/* Without a client: rolls back at each frame, by up to `max_prediction`, and compares. */
	bool sync_test;
} tickrelay_session_options;

/*
 * Saves the game, as the state before frame 0, and allocates all that it will need. `options` may
 * be NULL. The client must not have been given a frame or the option `resume`, and must outlive the
 * session. Its events then lack frames, snapshots, forks and previews.
 */
TICKRELAY_API tickrelay_status tickrelay_session_new(tickrelay_session **session,
						     tickrelay_client *client,
						     const tickrelay_game *game,
						     const tickrelay_session_options *options);
TICKRELAY_API void tickrelay_session_free(tickrelay_session *session);

/*
 * Call it once a drawn frame, after receiving and before transmitting. TOO_LARGE if a state is
 * larger than `state_bytes_max` and INVALID if a load fails, for good: the client then closes
 * with the reason NONE, and keeps its seat. TOO_LARGE once if the room's `snapshot_kb` is too
 * small.
 */
TICKRELAY_API tickrelay_status tickrelay_session_update(tickrelay_session *session,
							uint64_t now_us);

/*
 * For a session whose `client` is NULL: steps a replay's next frame, or one that is made of the
 * game's own inputs for `players` seats. A sync test that fails gives OUT_OF_SYNC, for good.
 */
TICKRELAY_API tickrelay_status tickrelay_session_play(tickrelay_session *session,
						      const tickrelay_frame *frame);
TICKRELAY_API tickrelay_status tickrelay_session_play_local(tickrelay_session *session,
							    uint16_t players);

/*
 * In a step: whether to play the sound or effect that `key` stands for. False if a step that was
 * rolled back played it, within 4 frames of this one, and while catching up.
 */
TICKRELAY_API bool tickrelay_session_once(tickrelay_session *session, uint32_t key);

/* After the newest confirmed frame. It lasts until the next step; within one, it is empty. */
TICKRELAY_API tickrelay_bytes tickrelay_session_confirmed_state(tickrelay_session *session);

typedef struct tickrelay_session_info {
	size_t size;
	uint32_t frames, confirmed_frames; /* that the game's state has, and that are final */
	float fraction; /* from 0 to 1: how far to draw between the last two states */
	bool ended;
	uint64_t rollbacks, frames_rolled_back;
	uint32_t deepest_rollback;
	uint64_t late_inputs; /* this player's, which missed their frames */
	uint32_t reloads;     /* after desyncs */
	/* After OUT_OF_SYNC: the first frame whose state came out otherwise, and where in it. */
	uint32_t mismatch_frame;
	size_t mismatch_byte;
} tickrelay_session_info;

TICKRELAY_API void tickrelay_session_get_info(const tickrelay_session *session,
					      tickrelay_session_info *info);

#ifdef __cplusplus
}
#endif

#endif
