/* What recorder.c and history.c share: a room's recorder, and the steps that its writer takes. */
#pragma once

#include "control/replay/recorder.h"
#include "control/replay/replay_file.h"

enum recorder_phase {
	FOLLOWING,
	STALLED,   /* until the retry */
	SUSPENDED, /* until the dataplane is back */
	CHECKING,  /* the disk is finding the file's end */
	REWINDING, /* STREAM_REPLAY was sent, and what the old stream sent may still arrive */
	ENDING,
};

struct recorder {
	struct replays *replays;
	struct disk *disk;
	struct local_room *room; /* NULL once it is being freed */
	enum recorder_phase phase;
	uint32_t wanted_record; /* the first that the disk has not been given */
	uint32_t stream_record; /* where the last message stopped */
	struct event *retry, *timeout;

	bool awaits_history;    /* from a former owner */
	uint32_t backfill_from; /* the first record that players have given; UINT32_MAX for none */

	recorder_finished *finished; /* set once the room has closed or moved */
	void *context;
	struct replay_end end;
	uint32_t record_count;
	struct sync_task *sync; /* under way */
	bool synced;

	/* Of the file, as last heard. */
	struct file_state state;
	int error;

	struct replay_file file; /* the writer alone touches what changes in it */
};

struct file_step;
/* On the writer's thread. Returns 0 or an errno. */
typedef int step_work(struct replay_file *file, struct file_step *step);
/* Then on the event loop, unless the room has gone. */
typedef void step_done(struct recorder *recorder, const struct file_step *step);

struct file_step {
	struct disk_task task;
	struct recorder *recorder;
	step_work *work;
	step_done *done;
	int error;
	struct file_state state; /* after the work */

	uint64_t offset;
	void (*then)(void *context, struct local_room *room, int error);
	void *context;
	struct bytes output; /* freed with the step */
	size_t input_size;
	uint8_t input[];
};

/* Copies `input`. The step may be filled in further until it is submitted. */
struct file_step *step_new(struct recorder *recorder, step_work *work, step_done *done,
			   struct bytes input);
void step_submit(struct file_step *step);

/* The history block that is a step's input. */
struct history_block step_block(const struct file_step *step);

/* Tells the dataplane how far the file goes. */
void recorder_acknowledge(const struct recorder *recorder);

/* Puts off giving up on a room that is over, and ends its file if nothing is left to wait for. */
void recorder_note_progress(struct recorder *recorder);

/* Whether the file goes back to the first record without a gap. */
bool recorder_has_start(const struct recorder *recorder);
