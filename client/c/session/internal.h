/* A session's state, and the calls between its files. "State n" is the game's before frame n. */
#pragma once

#include "client/c/core/client.h"

/* The players as of the newest confirmed frame. */
struct players {
	uint64_t present[BIT_WORDS(ACTORS_MAX)];
	unsigned seat_end;
	uint8_t *inputs; /* by seat. Each stands until its player gives another. */
};

/* Inputs that are known before their frames: this player's own, and previews. */
enum { EARLY_FRAMES = 256 };

struct early_input {
	uint32_t next_frame; /* after its own; 0 if there is none */
	uint16_t sequence;
};

struct saved_state {
	uint8_t *bytes; /* with space for a snapshot's trailer */
	size_t size;
	uint32_t number;
	bool is_valid;
};

enum { EFFECTS_MAX = 256 };

struct effect {
	uint32_t key, frame;
	bool was_rolled_back;
};

struct tickrelay_session {
	tickrelay_client *client; /* NULL for a replay or a local game */
	tickrelay_game game;
	tickrelay_session_options options;
	tickrelay_session_info info;
	tickrelay_status failure;

	/* inputs.c */
	struct players players;
	struct early_input early[ACTORS_MAX][EARLY_FRAMES];
	uint8_t *early_bytes;

	/* timeline.c. The rings have a slot for each frame from the newest confirmed one on. */
	unsigned ring_size;
	struct saved_state states[TICKRELAY_PREDICTION_MAX + 2], first_state, spare_state;
	uint8_t *used_inputs, *spare_inputs;
	tickrelay_input step_inputs[ACTORS_MAX];
	bool is_stepping;
	size_t entries_size;
	uint8_t entries[FRAME_BYTES_MAX]; /* of the newest confirmed frame, that a step gets */

	/* effects.c */
	bool is_catching_up;
	unsigned effect_count;
	struct effect effects[EFFECTS_MAX];

	/* online.c */
	uint32_t next_input_frame;
	uint32_t desyncs_from; /* earlier frames' verdicts were on a state that has been replaced */
	uint32_t odd_since;    /* the frame after one that the relay found wrong; 0 for none */
	double stepped_us;     /* when the newest step was due */

	/* offline.c */
	uint32_t last_entries_frame;
	uint8_t *local_frame;
};

static inline size_t input_set_bytes(const tickrelay_session *session)
{
	return session->players.seat_end * session->game.input_bytes;
}

/* inputs.c */
void inputs_reset(tickrelay_session *session);

/* Applies a confirmed frame to the players, and keeps the entries that its step gets. */
void inputs_take_frame(tickrelay_session *session, tickrelay_bytes entries);
void inputs_note_early(tickrelay_session *session, uint16_t seat, uint32_t frame, uint16_t sequence,
		       struct bytes input);
const struct early_input *inputs_find_early(const tickrelay_session *session, uint16_t seat,
					    uint32_t frame);
void inputs_predict(const tickrelay_session *session, uint32_t frame, const uint8_t *before,
		    uint8_t *inputs);

/* A snapshot is the game's state, each player's seat and standing input, and their number. */
size_t inputs_write_trailer(const tickrelay_session *session, uint8_t *trailer);

/* Cuts the trailer off the snapshot. False if it has none. */
bool inputs_take_trailer(tickrelay_session *session, tickrelay_bytes *snapshot);

/* timeline.c. After a failure these call the game no more. */
void timeline_save_into(tickrelay_session *session, struct saved_state *state);

/* The state must be the game's present one, or have been saved. */
struct saved_state *timeline_state(tickrelay_session *session, uint32_t number);

/* Forgets all frames, and makes these bytes state `number`. */
void timeline_restart(tickrelay_session *session, uint32_t number, tickrelay_bytes state);
void timeline_roll_back(tickrelay_session *session, uint32_t number);

/* Steps with the inputs that the frame has in the ring. */
void timeline_step(tickrelay_session *session, bool confirmed, size_t entries_size);
void timeline_confirm(tickrelay_session *session, const tickrelay_frame *frame);

/* Corrects the predictions so far, and adds more until the game has `frames`. */
void timeline_predict(tickrelay_session *session, uint32_t frames);

/* effects.c */
void effects_roll_back(tickrelay_session *session, uint32_t frame);
