#include "control/replay/recorder.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>

#include "control/base/memory.h"
#include "control/replay/internal.h"
#include "control/rooms/commands.h"
#include "protocol/numbers.h"
#include "protocol/record.h"

/* A closed room keeps its share of the node until its replay ends, so the wait has a limit. */
enum { RETRY_MS = 1000, FINISH_TIMEOUT_MS = 8000 };

/* Of a room without snapshots. At 60 Hz and ten players, that is three days. */
#define HISTORY_FILE_BYTES_MAX (UINT64_C(4) << 30)

_Static_assert(sizeof(struct file_state) == sizeof(struct file_bookmark), "one is the other");

struct sync_task {
	struct disk_task task;
	struct recorder *recorder; /* NULL once it is being freed */
	struct path path;
	int error;
};

static void do_step(struct disk_task *task)
{
	struct file_step *step = (struct file_step *)task;
	step->error = step->work(&step->recorder->file, step);
	step->state = step->recorder->file.state;
}

static void on_step_done(struct disk_task *task)
{
	struct file_step *step = (struct file_step *)task;
	struct recorder *recorder = step->recorder;
	if (recorder->room) {
		if (recorder->finished && step->state.size > recorder->state.size)
			timer_set(recorder->timeout, FINISH_TIMEOUT_MS);
		recorder->state = step->state;
		step->done(recorder, step);
	}
	free((void *)step->output.data);
}

struct file_step *step_new(struct recorder *recorder, step_work *work, step_done *done,
			   struct bytes input)
{
	size_t size = sizeof(struct file_step) + input.size;
	struct file_step *step = must(malloc(size));
	*step = (struct file_step){{.work = do_step, .done = on_step_done, .size = size},
				   recorder,
				   work,
				   done,
				   .input_size = input.size};
	if (input.size)
		memcpy(step->input, input.data, input.size);
	return step;
}

void step_submit(struct file_step *step)
{
	disk_submit(step->recorder->disk, &step->task);
}

struct history_block step_block(const struct file_step *step)
{
	struct reader reader = reader_of(step->input, step->input_size);
	struct history_block block;
	history_block_read(&block, &reader);
	return block;
}

static void do_appends(struct disk_task *first)
{
	struct file_append appends[DISK_GROUP_TASKS] = {0};
	unsigned count = 0;
	for (struct disk_task *task = first; task; task = STAILQ_NEXT(task, link)) {
		const struct file_step *step = (struct file_step *)task;
		appends[count++] = (struct file_append){&step->recorder->file, step_block(step)};
	}
	replay_files_append(appends, count);
	for (struct disk_task *task = first; task; task = STAILQ_NEXT(task, link)) {
		struct file_step *step = (struct file_step *)task;
		step->error = step->recorder->file.error;
		step->state = step->recorder->file.state;
	}
}

static int check(struct replay_file *file, struct file_step *step)
{
	(void)step;
	return replay_file_resume(file);
}

/* A room that has moved has no end yet. */
static int end(struct replay_file *file, struct file_step *step)
{
	struct replay_end end;
	if (!step->input_size)
		return 0;
	memcpy(&end, step->input, sizeof end);
	return replay_file_end(file, &end);
}

static step_done on_appended, on_checked, on_ended;

static void enter(struct recorder *recorder, enum recorder_phase phase)
{
	static const struct bytes NOTHING;
	recorder->phase = phase;
	if (phase == STALLED)
		timer_set(recorder->retry, RETRY_MS);
	else if (phase == CHECKING)
		step_submit(step_new(recorder, check, on_checked, NOTHING));
	else if (phase == ENDING)
		step_submit(step_new(
			recorder, end, on_ended,
			recorder->room->state == ROOM_MOVED ? NOTHING : BYTES_OF(recorder->end)));
}

static bool is_streaming(const struct recorder *recorder)
{
	return recorder->phase == FOLLOWING || recorder->phase == REWINDING;
}

bool recorder_has_start(const struct recorder *recorder)
{
	return !(recorder->state.size ? recorder->state.progress.gap_end_record
				      : recorder->file.first_record);
}

static void end_if_whole(struct recorder *recorder)
{
	if (!recorder->finished || !is_streaming(recorder) ||
	    recorder->wanted_record < recorder->record_count)
		return;
	if (recorder->awaits_history && !recorder_has_start(recorder))
		recorder->replays->history_awaited(recorder->room);
	else
		enter(recorder, ENDING);
}

void recorder_note_progress(struct recorder *recorder)
{
	if (recorder->finished && recorder->phase != ENDING)
		timer_set(recorder->timeout, FINISH_TIMEOUT_MS);
	end_if_whole(recorder);
}

void recorder_acknowledge(const struct recorder *recorder)
{
	struct ipc_stored stored;
	memset(&stored, 0, sizeof stored); /* the padding too, since it is sent */
	memcpy(stored.instance, recorder->room->identity.instance, INSTANCE_BYTES);
	memcpy(&stored.bookmark, &recorder->state, sizeof stored.bookmark);
	stored.end_record = recorder->state.progress.next_record;
	dataplane_tell(recorder->replays->mirror->link, IPC_STORED, recorder->room->core,
		       BYTES_OF(stored));
}

static void rewind_stream(struct recorder *recorder)
{
	struct room_command command = room_command_for(&recorder->room->identity);
	command.record = recorder->state.progress.next_record;
	recorder->wanted_record = (uint32_t)max(command.record, recorder->file.first_record);
	recorder_acknowledge(recorder);
	dataplane_tell(recorder->replays->mirror->link, IPC_STREAM_REPLAY, recorder->room->core,
		       BYTES_OF(command));
	enter(recorder, REWINDING);
	end_if_whole(recorder);
}

static void do_sync(struct disk_task *task)
{
	struct sync_task *sync = (struct sync_task *)task;
	sync->error = store_sync(&sync->path);
}

static void on_synced(struct disk_task *task)
{
	struct sync_task *sync = (struct sync_task *)task;
	struct recorder *recorder = sync->recorder;
	if (!recorder)
		return;
	recorder->sync = NULL;
	recorder->synced = !sync->error;
	if (sync->error) {
		recorder->error = sync->error;
		replays_note_write(recorder->replays, sync->error);
	}
	recorder->finished(recorder->context, recorder->room);
}

/* A file that lacks frames is synced too, since the closing event says what it has. */
static void sync_and_finish(struct recorder *recorder)
{
	if (!recorder->state.size || recorder->room->state == ROOM_MOVED) {
		recorder->finished(recorder->context, recorder->room);
	} else if (!recorder->sync) {
		struct sync_task *sync = recorder->sync = allocate_zeroed(sizeof *sync);
		*sync = (struct sync_task){
			.task = {.work = do_sync, .done = on_synced, .size = sizeof *sync},
			.recorder = recorder,
			.path = replay_file_path(&recorder->file),
		};
		disk_submit(recorder->replays->sync_disk, &sync->task);
	}
}

static void note_write(struct recorder *recorder, int error)
{
	recorder->error = error;
	replays_note_write(recorder->replays, error);
}

static void on_appended(struct recorder *recorder, const struct file_step *step)
{
	note_write(recorder, step->error);
	if (!step->error)
		recorder_acknowledge(recorder);
	else if (is_streaming(recorder))
		enter(recorder, STALLED);
}

/* Only a write shows that an error is over: a check passes on a disk beyond its quota. */
static void on_checked(struct recorder *recorder, const struct file_step *step)
{
	if (step->error)
		note_write(recorder, step->error);
	if (recorder->phase != CHECKING)
		return;
	if (!step->error)
		rewind_stream(recorder);
	else if (recorder->finished)
		sync_and_finish(recorder);
	else
		enter(recorder, STALLED);
}

static void on_ended(struct recorder *recorder, const struct file_step *step)
{
	note_write(recorder, step->error);
	sync_and_finish(recorder);
}

static void on_retry(void *context)
{
	struct recorder *recorder = context;
	if (recorder->phase == STALLED)
		enter(recorder, disk_is_behind(recorder->disk) ? STALLED : CHECKING);
}

static void on_timeout(void *context)
{
	struct recorder *recorder = context;
	bool ends_replay = recorder->file.is_replay && recorder->room->state != ROOM_MOVED;
	if (ends_replay && recorder->awaits_history && is_streaming(recorder)) {
		recorder->awaits_history = false;
		recorder_note_progress(recorder);
		return;
	}
	if (!recorder->error)
		recorder->error = ETIMEDOUT;
	/* So that the file says what it lacks, should the disk wake up. */
	if (ends_replay)
		enter(recorder, ENDING);
	recorder->finished(recorder->context, recorder->room);
}

void recorder_start(struct replays *replays, struct local_room *room, const struct ipc_room *report)
{
	const struct room_settings *settings = &report->settings;
	const struct file_writer *writer = replays_writer(replays, room->identity.instance);
	bool is_replay = settings->replay && replays->config->replays.enabled;
	assert(!room->replay.recorder);
	if (!is_replay && settings->mode != MODE_LOCKSTEP)
		return;
	struct recorder *recorder = room->replay.recorder = allocate_zeroed(sizeof *recorder);
	*recorder = (struct recorder){
		.replays = replays,
		.disk = writer->disk,
		.room = room,
		.retry = timer_new(replays->loop, on_retry, recorder),
		.timeout = timer_new(replays->loop, on_timeout, recorder),
		.awaits_history = room->epoch > 1,
		.backfill_from = UINT32_MAX,
		.file = {&replays->store, writer->codec, .is_replay = is_replay,
			 .epoch = room->epoch, .first_record = report->oldest_record,
			 .size_max = settings->snapshot_kb ? 1024ULL * settings->history_kb
							   : HISTORY_FILE_BYTES_MAX},
	};
	replay_file_identify(&recorder->file, &room->identity, room->tick_hz);
	memcpy(&recorder->state, &report->bookmark, sizeof recorder->state);
	recorder->file.state = recorder->state;
	recorder->wanted_record = recorder->file.first_record;
}

static bool has_nothing_to_record(const struct recorder *recorder)
{
	return !recorder->file.is_replay || (recorder->finished && !recorder->record_count);
}

static bool is_complete(const struct recorder *recorder)
{
	return recorder->synced && replay_is_complete(&recorder->state.progress);
}

static int close_file(struct replay_file *file, struct file_step *step)
{
	replay_file_close(file, step->input[0]);
	return 0;
}

static void free_recorder(struct disk_task *task)
{
	free(((struct file_step *)task)->recorder);
}

void recorder_stop(struct local_room *room)
{
	struct recorder *recorder = room->replay.recorder;
	if (!recorder)
		return;
	room->replay.recorder = NULL;
	if (recorder->sync)
		recorder->sync->recorder = NULL;
	if (is_complete(recorder))
		recorder->replays->complete++;
	else if (!has_nothing_to_record(recorder) && room->state != ROOM_MOVED)
		recorder->replays->incomplete++;
	timer_free(recorder->retry);
	timer_free(recorder->timeout);
	recorder->room = NULL;
	uint8_t goes_on = room->state == ROOM_MOVED || room->presence == PRESENCE_ORPHANED;
	struct file_step *last = step_new(recorder, close_file, NULL, BYTES_OF(goes_on));
	last->task.done = free_recorder;
	step_submit(last);
}

void recorder_orphan(struct local_room *room)
{
	const struct recorder *recorder = room->replay.recorder;
	if (recorder && (recorder->state.size || recorder->wanted_record))
		room->replay.summary = recorder_json(recorder);
	recorder_stop(room);
}

static uint32_t count_records(struct bytes records)
{
	struct reader reader = reader_of(records.data, records.size);
	uint32_t count = 0;
	for (struct record record; record_read(&reader, &record);)
		count++;
	return count;
}

static void take_block(struct recorder *recorder, const struct history_block *block,
		       struct bytes encoded)
{
	uint32_t first_record = block->first_record;
	/* The old stream goes on where it was. A jump to anywhere else is a true gap. */
	bool from_old_stream = recorder->phase == REWINDING &&
			       first_record == recorder->stream_record &&
			       first_record > recorder->wanted_record;
	recorder->stream_record = first_record + count_records(block->records);
	if (!is_streaming(recorder) || from_old_stream ||
	    recorder->stream_record <= recorder->wanted_record)
		return;
	if (disk_is_behind(recorder->disk)) {
		recorder->replays->overruns++;
		enter(recorder, STALLED);
		return;
	}
	enter(recorder, FOLLOWING);
	recorder->wanted_record = recorder->stream_record;
	struct file_step *step = step_new(recorder, NULL, on_appended, encoded);
	step->task.work = do_appends;
	step->task.is_grouped = true;
	step_submit(step);
	end_if_whole(recorder);
}

bool recorder_take(struct recorder *recorder, struct bytes encoded)
{
	struct reader reader = reader_of(encoded.data, encoded.size);
	struct history_block block;
	if (history_block_read(&block, &reader) && recorder)
		take_block(recorder, &block, encoded);
	return !reader.failed;
}

void recorder_suspend(struct recorder *recorder)
{
	if (recorder && recorder->phase != ENDING)
		enter(recorder, SUSPENDED);
}

void recorder_resume(struct recorder *recorder)
{
	/* A full node's files are checked over some seconds, so that requests come first. */
	enum { ROOMS_PER_MS = 8 };
	if (!recorder || recorder->phase == ENDING)
		return;
	recorder->phase = STALLED;
	timer_set(recorder->retry, recorder->replays->mirror->rooms.open_count / ROOMS_PER_MS);
}

void recorder_finish(struct recorder *recorder, const struct ipc_room *last_report,
		     recorder_finished *finished, void *context)
{
	assert(!recorder->finished);
	recorder->finished = finished;
	recorder->context = context;
	recorder->end = (struct replay_end){last_report->frames, last_report->reason};
	recorder->record_count = last_report->records;
	if (!recorder->file.is_replay && last_report->state != ROOM_MOVED)
		timer_set(recorder->timeout, 0);
	else
		recorder_note_progress(recorder);
}

/* The files of former owners, if this one lacks frames that they may have. */
static json_t *parts_json(const struct recorder *recorder)
{
	const struct local_room *room = recorder->room;
	json_t *parts = json_array();
	for (unsigned i = 0;
	     !recorder_has_start(recorder) && i < room->directory.former_owner_count; i++) {
		const struct former_owner *former = &room->directory.former_owners[i];
		json_t *part = json_object();
		put_text(part, "node", former->node);
		put(part, "file",
		    json_sprintf("%s" MOVED_SUFFIX "-%u", recorder->file.prefix.text,
				 former->epoch));
		json_array_append_new(parts, part);
	}
	return parts;
}

json_t *recorder_json(const struct recorder *recorder)
{
	if (!recorder || has_nothing_to_record(recorder))
		return json_null();
	const struct replay_progress *progress = &recorder->state.progress;
	struct path path = replay_file_path(&recorder->file);
	uint32_t unwritten = recorder->finished && recorder->end.frames > progress->next_frame
				     ? recorder->end.frames - progress->next_frame
				     : 0;
	const char *error = recorder->error ? strerror(recorder->error) : NULL;
	json_t *json = json_object();

	put_text(json, "path", path.text);
	put_number(json, "bytes", recorder->state.size);
	put(json, "complete", json_boolean(is_complete(recorder)));
	put_number(json, "frames_missing", progress->frames_missing + unwritten);
	put(json, "parts", parts_json(recorder));
	put_text(json, "error", recorder->error == ETIMEDOUT ? "The disk was too slow" : error);
	return json;
}

json_t *recorder_record_json(const struct local_room *room)
{
	const struct recorder *recorder = room->replay.recorder;
	if (!recorder || has_nothing_to_record(recorder) || room->state == ROOM_WAITING)
		return json_incref(room->replay.summary);
	return json_string(replay_file_path(&recorder->file).text);
}
