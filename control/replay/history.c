#include "control/replay/history.h"

#include <stdlib.h>

#include "control/base/memory.h"
#include "control/replay/history_reader.h"
#include "control/replay/internal.h"
#include "control/rooms/commands.h"
#include "protocol/numbers.h"

static int read_back(struct replay_file *file, struct file_step *step)
{
	struct ipc_history_read request;
	memcpy(&request, step->input, sizeof request);
	struct bytes block = history_read(file, &request);
	size_t size = sizeof request + block.size;
	struct writer answer = writer_of(must(malloc(size)), size);
	write_bytes(&answer, &request, sizeof request);
	write_bytes(&answer, block.data, block.size);
	step->output = writer_bytes(&answer);
	return 0;
}

static void on_read_back(struct recorder *recorder, const struct file_step *step)
{
	const struct replays *replays = recorder->replays;
	if (step->output.size == step->input_size && recorder->awaits_history)
		replays->history_awaited(recorder->room);
	else
		dataplane_tell(replays->mirror->link, IPC_HISTORY, recorder->room->core,
			       step->output);
}

void history_serve(struct replays *replays, struct local_room *room, unsigned core,
		   const struct ipc_history_read *request)
{
	struct recorder *recorder = room ? room->replay.recorder : NULL;
	if (recorder && !disk_is_behind(recorder->disk))
		step_submit(step_new(recorder, read_back, on_read_back, BYTES_OF(*request)));
	else if (!recorder && replays->mirror->complete)
		dataplane_tell(replays->mirror->link, IPC_HISTORY, core, BYTES_OF(*request));
}

uint32_t history_oldest_frame(const struct recorder *recorder, const struct ipc_room *report)
{
	if (!recorder || report->settings.mode != MODE_LOCKSTEP || !recorder->state.size ||
	    recorder->state.progress.next_record < report->oldest_record)
		return report->oldest_frame;
	return (uint32_t)min(report->oldest_frame, recorder->state.progress.gap_end_frame);
}

static void steer_backfill(const struct recorder *recorder)
{
	struct room_command command = room_command_for(&recorder->room->identity);
	uint32_t first = recorder->state.size ? recorder->state.progress.gap_end_record
					      : recorder->file.first_record;
	command.record = (uint32_t)min(first, recorder->backfill_from);
	dataplane_tell(recorder->replays->mirror->link,
		       first ? IPC_START_BACKFILL : IPC_STOP_BACKFILL, recorder->room->core,
		       BYTES_OF(command));
}

static void on_older_stored(struct recorder *recorder, const struct file_step *step)
{
	if (step->error)
		replays_note_write(recorder->replays, step->error);
	if (recorder_has_start(recorder)) {
		recorder_acknowledge(recorder);
		steer_backfill(recorder);
	}
	recorder_note_progress(recorder);
	if (step->then)
		step->then(step->context, recorder->room, step->error);
}

static int add_backfill(struct replay_file *file, struct file_step *step)
{
	return file->state.progress.ended ? 0 : replay_file_add_backfill(file, step_block(step));
}

bool history_take_backfill(struct recorder *recorder, struct bytes encoded)
{
	struct reader reader = reader_of(encoded.data, encoded.size);
	struct history_block block;
	if (!history_block_read(&block, &reader))
		return false;
	/* Players upload slowly, so only a disk that hangs lets these pile up. */
	if (recorder && recorder->phase != ENDING &&
	    disk_queued_bytes(recorder->disk) < 2 * DISK_BEHIND_BYTES) {
		recorder->backfill_from = block.first_record;
		step_submit(step_new(recorder, add_backfill, on_older_stored, encoded));
	}
	return true;
}

bool history_is_whole(const struct local_room *room)
{
	return recorder_has_start(room->replay.recorder);
}

bool history_is_replay(const struct local_room *room)
{
	return room->replay.recorder->file.is_replay;
}

static void submit_then(struct file_step *step, history_step_done *then, void *context)
{
	step->then = then;
	step->context = context;
	step_submit(step);
}

static int add_fetched(struct replay_file *file, struct file_step *step)
{
	return replay_file_add_fetched(file, step->offset,
				       (struct bytes){step->input, step->input_size});
}

void history_add_fetched(struct local_room *room, uint64_t offset, struct bytes chunk,
			 history_step_done *then, void *context)
{
	struct file_step *step =
		step_new(room->replay.recorder, add_fetched, on_older_stored, chunk);
	step->offset = offset;
	submit_then(step, then, context);
}

/* An ended replay is being synced, and its closing event has been written. */
static int merge(struct replay_file *file, struct file_step *step)
{
	return file->state.progress.ended ? 0 : replay_file_merge(file, step->input[0]);
}

void history_merge(struct local_room *room, bool with_fetched, history_step_done *then,
		   void *context)
{
	uint8_t flag = with_fetched;
	submit_then(step_new(room->replay.recorder, merge, on_older_stored, BYTES_OF(flag)), then,
		    context);
}

void history_end_wait(struct local_room *room)
{
	struct recorder *recorder = room->replay.recorder;
	if (!recorder->awaits_history)
		return;
	recorder->awaits_history = false;
	steer_backfill(recorder);
	recorder_note_progress(recorder);
}
