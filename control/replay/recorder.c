#include "control/replay/recorder.h"

#include <assert.h>
#include <errno.h>
#include <sodium.h>

#include "control/base/memory.h"
#include "control/replay/replay_file.h"
#include "control/rooms/commands.h"
#include "protocol/record.h"

/* A closed room keeps its share of the node until its replay ends, so the wait has a limit. */
enum { RETRY_MS = 1000, FINISH_TIMEOUT_MS = 8000 };

enum recorder_phase {
	FOLLOWING,
	STALLED,   /* until the retry */
	SUSPENDED, /* until the dataplane is back */
	CHECKING,  /* the disk is finding the file's end */
	REWINDING, /* STREAM_REPLAY was sent, and what the old stream sent may still arrive */
	ENDING,
};

enum step_kind { STEP_APPEND, STEP_RESUME, STEP_END, STEP_FREE };

struct recorder {
	struct replays *replays;
	struct local_room *room; /* NULL once it is being freed */
	enum recorder_phase phase;
	uint32_t wanted_record; /* the first that the disk has not been given */
	uint32_t stream_record; /* where the last message stopped */
	struct event *retry, *timeout;

	recorder_finished *finished; /* set once the room has closed */
	void *context;
	struct replay_end end;
	uint32_t record_count;
	struct sync_task *sync; /* under way */
	bool synced;

	/* Of the file, as last heard. */
	struct replay_progress progress;
	uint64_t size;
	int error;

	struct replay_file file; /* the disk's thread alone touches more than its prefix */
};

struct recorder_task {
	struct disk_task task;
	struct recorder *recorder;
	enum step_kind kind;
	int error;
	struct replay_progress progress;
	uint64_t size, used_bytes;
	uint32_t first_record;
	uint8_t records[];
};

struct sync_task {
	struct disk_task task;
	struct recorder *recorder; /* NULL once it is being freed */
	struct path path;
	int error;
};

static void do_step(struct disk_task *task)
{
	struct recorder_task *step = (struct recorder_task *)task;
	struct replay_file *file = &step->recorder->file;
	struct store *store = &step->recorder->replays->store;
	struct bytes records = {step->records, task->size - sizeof *step};

	if (step->kind == STEP_APPEND)
		step->error = replay_file_append(file, store, step->first_record, records);
	else if (step->kind == STEP_RESUME)
		step->error = replay_file_resume(file, store);
	else if (step->kind == STEP_END)
		step->error = replay_file_end(file, store, &step->recorder->end);
	else
		store_release(store, &file->prefix);
	step->progress = file->progress;
	step->size = file->size;
	step->used_bytes = store->used_bytes;
}

static void on_step_done(struct disk_task *task);

static void submit(struct recorder *recorder, enum step_kind kind, uint32_t first_record,
		   struct bytes records)
{
	size_t size = sizeof(struct recorder_task) + records.size;
	struct recorder_task *step = allocate_zeroed(size);
	step->task = (struct disk_task){.work = do_step, .done = on_step_done, .size = size};
	step->recorder = recorder;
	step->kind = kind;
	step->first_record = first_record;
	if (records.size)
		memcpy(step->records, records.data, records.size);
	disk_submit(recorder->replays->disk, &step->task);
}

static void enter(struct recorder *recorder, enum recorder_phase phase)
{
	recorder->phase = phase;
	if (phase == STALLED)
		timer_set(recorder->retry, RETRY_MS);
	else if (phase == CHECKING)
		submit(recorder, STEP_RESUME, 0, (struct bytes){0});
	else if (phase == ENDING)
		submit(recorder, STEP_END, 0, (struct bytes){0});
}

static bool is_streaming(const struct recorder *recorder)
{
	return recorder->phase == FOLLOWING || recorder->phase == REWINDING;
}

static void end_if_whole(struct recorder *recorder)
{
	if (recorder->finished && is_streaming(recorder) &&
	    recorder->wanted_record >= recorder->record_count)
		enter(recorder, ENDING);
}

static void rewind_stream(struct recorder *recorder)
{
	struct room_command command = room_command_for(&recorder->room->identity);
	command.record = recorder->wanted_record = recorder->progress.next_record;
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
		replays_note_write(recorder->replays, sync->error, recorder->replays->used_bytes);
	}
	recorder->finished(recorder->context, recorder->room);
}

/* A file that lacks frames is synced too, since the closing event says what it has. */
static void sync_and_finish(struct recorder *recorder)
{
	if (!recorder->size) {
		recorder->finished(recorder->context, recorder->room);
	} else if (!recorder->sync) {
		struct sync_task *sync = recorder->sync = allocate_zeroed(sizeof *sync);
		*sync = (struct sync_task){
			.task = {.work = do_sync, .done = on_synced, .size = sizeof *sync},
			.recorder = recorder,
			.path = store_path(&recorder->replays->store, &recorder->file.prefix,
					   REPLAY_SUFFIX),
		};
		disk_submit(recorder->replays->sync_disk, &sync->task);
	}
}

static void go_on_after(struct recorder *recorder, const struct recorder_task *step)
{
	bool checked = step->kind == STEP_RESUME && recorder->phase == CHECKING;

	if (recorder->finished && (step->kind == STEP_END || (checked && step->error)))
		sync_and_finish(recorder);
	else if (step->error && (checked || is_streaming(recorder)))
		enter(recorder, STALLED);
	else if (checked)
		rewind_stream(recorder);
}

static void on_step_done(struct disk_task *task)
{
	struct recorder_task *step = (struct recorder_task *)task;
	struct recorder *recorder = step->recorder;

	if (step->kind == STEP_FREE) {
		sodium_memzero(recorder->file.secret, KEY_BYTES);
		free(recorder);
		return;
	}
	/* Only a write shows that an error is over: a resume passes on a disk beyond its quota. */
	bool telling = step->error || step->kind != STEP_RESUME;
	if (telling)
		replays_note_write(recorder->replays, step->error, step->used_bytes);
	if (!recorder->room)
		return;
	if (recorder->finished && step->size > recorder->size)
		timer_set(recorder->timeout, FINISH_TIMEOUT_MS);
	recorder->progress = step->progress;
	recorder->size = step->size;
	if (telling)
		recorder->error = step->error;
	go_on_after(recorder, step);
}

static void on_retry(void *context)
{
	struct recorder *recorder = context;
	if (recorder->phase == STALLED)
		enter(recorder, disk_is_behind(recorder->replays->disk) ? STALLED : CHECKING);
}

static void on_timeout(void *context)
{
	struct recorder *recorder = context;
	if (!recorder->error)
		recorder->error = ETIMEDOUT;
	enter(recorder, ENDING); /* so that the file says what it lacks, should the disk wake up */
	recorder->finished(recorder->context, recorder->room);
}

void recorder_start(struct replays *replays, struct local_room *room)
{
	assert(!room->replay.recorder);
	struct recorder *recorder = room->replay.recorder = allocate_zeroed(sizeof *recorder);
	recorder->replays = replays;
	recorder->room = room;
	recorder->retry = timer_new(replays->loop, on_retry, recorder);
	recorder->timeout = timer_new(replays->loop, on_timeout, recorder);
	replay_file_init(&recorder->file, &room->identity, room->tick_hz);
}

static bool has_nothing_to_record(const struct recorder *recorder)
{
	return recorder->finished && !recorder->record_count;
}

static bool is_complete(const struct recorder *recorder)
{
	return recorder->synced && replay_is_complete(&recorder->progress);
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
	submit(recorder, STEP_FREE, 0, (struct bytes){0}); /* behind its other steps */
}

void recorder_orphan(struct local_room *room)
{
	room->replay.summary = recorder_json(room->replay.recorder);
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

void recorder_take(struct recorder *recorder, uint32_t first_record, struct bytes records)
{
	if (!recorder)
		return;
	/* The old stream goes on where it was. A jump to anywhere else is a true gap. */
	bool from_old_stream = recorder->phase == REWINDING &&
			       first_record == recorder->stream_record &&
			       first_record > recorder->wanted_record;
	recorder->stream_record = first_record + count_records(records);
	if (!is_streaming(recorder) || from_old_stream ||
	    recorder->stream_record <= recorder->wanted_record)
		return;
	if (disk_is_behind(recorder->replays->disk)) {
		recorder->replays->overruns++;
		enter(recorder, STALLED);
		return;
	}
	enter(recorder, FOLLOWING);
	recorder->wanted_record = recorder->stream_record;
	submit(recorder, STEP_APPEND, first_record, records);
	end_if_whole(recorder);
}

void recorder_suspend(struct recorder *recorder)
{
	if (recorder && recorder->phase != ENDING)
		enter(recorder, SUSPENDED);
}

void recorder_resume(struct recorder *recorder)
{
	if (recorder && recorder->phase != ENDING)
		enter(recorder, CHECKING);
}

void recorder_finish(struct recorder *recorder, const struct ipc_room *last_report,
		     recorder_finished *finished, void *context)
{
	assert(!recorder->finished);
	recorder->finished = finished;
	recorder->context = context;
	recorder->end = (struct replay_end){last_report->frames, last_report->reason};
	recorder->record_count = last_report->records;
	timer_set(recorder->timeout, FINISH_TIMEOUT_MS);
	end_if_whole(recorder);
}

json_t *recorder_json(const struct recorder *recorder)
{
	if (!recorder || has_nothing_to_record(recorder))
		return json_null();
	const struct replay_progress *progress = &recorder->progress;
	struct path path =
		store_path(&recorder->replays->store, &recorder->file.prefix, REPLAY_SUFFIX);
	uint32_t unwritten = recorder->finished && recorder->end.frames > progress->next_frame
				     ? recorder->end.frames - progress->next_frame
				     : 0;
	const char *error = recorder->error ? strerror(recorder->error) : NULL;
	json_t *json = json_object();

	put_text(json, "path", path.text);
	put_number(json, "bytes", recorder->size);
	put(json, "complete", json_boolean(is_complete(recorder)));
	put_number(json, "frames_missing", progress->frames_missing + unwritten);
	put_text(json, "error", recorder->error == ETIMEDOUT ? "The disk was too slow" : error);
	return json;
}
