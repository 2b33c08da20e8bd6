#include "control/replay/replays.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/log.h"
#include "control/base/memory.h"
#include "protocol/numbers.h"

enum { CHECK_MS = 1000, SWEEP_EVERY_MS = 600000, CROWDED_SWEEP_EVERY_MS = 2000 };
/* Open rooms alone can exceed the limit, and then a sweep frees nothing. */
enum { REST_PER_SWEEP = 10 };
enum { LOG_EVERY_MS = 60000, S_PER_DAY = 86400 };

struct sweep {
	struct disk_task task;
	struct replays *replays;
	time_t now;
	struct sweep_result deleted;
	uint64_t began_ms;
};

static void do_sweep(struct disk_task *task)
{
	struct sweep *sweep = (struct sweep *)task;
	sweep->deleted = store_sweep(&sweep->replays->store, sweep->now);
}

/* One line for a whole sweep, which may delete thousands of files. */
static void log_deletions(const struct replays *replays, const struct deletions *deletions,
			  const char *key, uint32_t limit)
{
	char newest[32] = "";
	struct tm utc;
	if (!deletions->files)
		return;
	if (gmtime_r(&deletions->newest, &utc))
		(void)strftime(newest, sizeof newest, "%Y-%m-%d %H:%M:%S", &utc);
	log_info("%s: deleted %u %s of %" PRIu64 " bytes, last written up to %s UTC, because "
		 "[replays] %s is %u; raise it to keep more",
		 replays->store.root, deletions->files, deletions->files == 1 ? "file" : "files",
		 deletions->bytes, newest, key, limit);
}

static void on_swept(struct disk_task *task)
{
	struct sweep *sweep = (struct sweep *)task;
	struct replays *replays = sweep->replays;
	const struct config *config = replays->config;
	log_deletions(replays, &sweep->deleted.for_age, "max_age_days",
		      config->replays.max_age_days);
	log_deletions(replays, &sweep->deleted.for_space, "max_mb", config->replays.max_mb);
	replays->files_deleted += sweep->deleted.for_age.files + sweep->deleted.for_space.files;
	replays->swept_ms = monotonic_ms();
	replays->sweep_took_ms = replays->swept_ms - sweep->began_ms;
	replays->sweeping = false;
}

static void on_check(void *context)
{
	struct replays *replays = context;
	bool crowded =
		replays->store.max_bytes && replays->store.used_bytes > replays->store.max_bytes;
	uint64_t pause_ms =
		crowded ? max(CROWDED_SWEEP_EVERY_MS, REST_PER_SWEEP * replays->sweep_took_ms)
			: SWEEP_EVERY_MS;

	/* Until the rooms are known, so is nothing about which files are in use. */
	if (replays->sweeping || !replays->mirror->complete ||
	    (replays->swept_ms && monotonic_ms() - replays->swept_ms < pause_ms))
		return;
	struct sweep *sweep = allocate_zeroed(sizeof *sweep);
	sweep->task = (struct disk_task){.work = do_sweep, .done = on_swept, .size = sizeof *sweep};
	sweep->replays = replays;
	sweep->now = time(NULL);
	if (!wall_clock_is_settled(&replays->wall_clock))
		sweep->now = 0; /* when no file is old */
	replays->sweeping = true;
	sweep->began_ms = monotonic_ms();
	disk_submit(replays->sync_disk, &sweep->task);
}

/* Absolute, since events hand it to other programs. */
static char *root_of(const char *data_dir)
{
	char here[CONFIG_PATH_BYTES];
	if (*data_dir != '/' && getcwd(here, sizeof here))
		return allocate_text("%s/%s/replays", here, data_dir);
	return allocate_text("%s/replays", data_dir);
}

struct replays *replays_new(struct event_base *loop, const struct config *config,
			    const struct mirror *mirror, struct error *error)
{
	struct replays *replays = allocate_zeroed(sizeof *replays);
	*replays = (struct replays){loop, config, mirror,
				    .sync_disk = disk_new(loop, DISK_THREADS_MAX, error)};
	bool started = replays->sync_disk;
	for (unsigned i = 0; started && i < config->replays.writers; i++) {
		replays->writers[i] = (struct file_writer){disk_new(loop, 1, error), codec_new()};
		started = replays->writers[i].disk;
	}
	if (!started) {
		free(replays);
		return NULL;
	}
	wall_clock_watch(&replays->wall_clock, loop);
	replays->store = (struct store){
		.root = root_of(config->node.data_dir),
		.max_bytes = (uint64_t)config->replays.max_mb << 20,
		.max_age_s = (uint64_t)config->replays.max_age_days * S_PER_DAY,
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	timer_repeat(loop, CHECK_MS, on_check, replays);
	return replays;
}

void replays_stop(struct replays *replays)
{
	enum { STOP_WAIT_MS = 2000 };
	uint64_t deadline_ms = monotonic_ms() + STOP_WAIT_MS;
	for (unsigned i = 0; i < replays->config->replays.writers; i++)
		disk_stop(replays->writers[i].disk, deadline_ms);
	disk_stop(replays->sync_disk, deadline_ms);
}

const struct file_writer *replays_writer(const struct replays *replays,
					 const uint8_t instance[INSTANCE_BYTES])
{
	return &replays->writers[instance[INSTANCE_BYTES - 1] % replays->config->replays.writers];
}

void replays_note_write(struct replays *replays, int error)
{
	replays->last_error = error;
	if (!error)
		return;
	replays->write_errors++;
	if (replays->logged_ms && monotonic_ms() - replays->logged_ms < LOG_EVERY_MS)
		return;
	replays->logged_ms = monotonic_ms();
	log_warning("%s: cannot write replays: %s; matches go on. Free space, or fix data_dir",
		    replays->store.root, strerror(error));
}

json_t *replays_json(const struct replays *replays)
{
	json_t *json = json_object();
	uint64_t queued_bytes = 0;
	for (unsigned i = 0; i < replays->config->replays.writers; i++)
		queued_bytes += disk_queued_bytes(replays->writers[i].disk);
	put(json, "enabled", json_boolean(replays->config->replays.enabled));
	put_number(json, "complete", replays->complete);
	put_number(json, "incomplete", replays->incomplete);
	put_number(json, "write_errors", replays->write_errors);
	put_number(json, "overruns", replays->overruns);
	put_number(json, "queued_bytes", queued_bytes);
	put_number(json, "stored_bytes", replays->store.used_bytes);
	put_number(json, "files_deleted", replays->files_deleted);
	put_text(json, "error", replays->last_error ? strerror(replays->last_error) : NULL);
	return json;
}
