#include "control/replay/desync.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "control/base/memory.h"

/* A room that never agrees again must not fill the folder. */
enum { EVENTS_STORED_MAX = 16, SUFFIX_BYTES = 48 };

struct desync_write {
	struct disk_task task;
	struct replays *replays;
	struct file_prefix prefix;
	char suffix[SUFFIX_BYTES];
	uint32_t offset;
	int error;
	uint8_t data[];
};

static void write_piece(struct disk_task *task)
{
	struct desync_write *piece = (struct desync_write *)task;
	struct store *store = &piece->replays->store;
	struct path path = store_path(store, &piece->prefix, piece->suffix);
	struct bytes data = {piece->data, task->size - sizeof *piece};

	int file = store_open(&path, O_WRONLY);
	piece->error = file < 0 ? errno : store_write(file, data, piece->offset);
	store->used_bytes += piece->error ? 0 : data.size;
	if (file >= 0)
		close(file);
}

static void on_written(struct disk_task *task)
{
	struct desync_write *piece = (struct desync_write *)task;
	replays_note_write(piece->replays, piece->error);
}

static void store_piece(struct replays *replays, const struct local_room *room, const char *suffix,
			uint32_t offset, struct bytes data)
{
	struct disk *disk = replays_writer(replays, room->identity.instance)->disk;
	if (disk_is_behind(disk)) {
		replays->overruns++;
		return;
	}
	size_t size = sizeof(struct desync_write) + data.size;
	struct desync_write *piece = allocate_zeroed(size);
	piece->task = (struct disk_task){.work = write_piece, .done = on_written, .size = size};
	piece->replays = replays;
	piece->prefix = file_prefix_of(&room->identity);
	piece->offset = offset;
	format_into(piece->suffix, sizeof piece->suffix, "%s", suffix);
	memcpy(piece->data, data.data, data.size);
	disk_submit(disk, &piece->task);
}

void desync_store_event(struct replays *replays, struct local_room *room, json_t *event)
{
	struct file_prefix prefix = file_prefix_of(&room->identity);
	unsigned frame = (unsigned)number_at(event, "frame");
	char suffix[SUFFIX_BYTES];

	if (!replays->config->replays.enabled || room->replay.desyncs_stored >= EVENTS_STORED_MAX) {
		put(event, "logs", json_null());
		return;
	}
	room->replay.desyncs_stored++;
	format_into(suffix, sizeof suffix, DESYNC_SUFFIX "-%u.", frame);
	struct path start = store_path(&replays->store, &prefix, suffix);
	put_text(event, "logs", start.text);

	char *text = json_into_text(json_incref(event));
	format_into(suffix, sizeof suffix, DESYNC_SUFFIX "-%u.json", frame);
	store_piece(replays, room, suffix, 0, (struct bytes){(const uint8_t *)text, strlen(text)});
	free(text);
}

void desync_store_log(struct replays *replays, const struct local_room *room,
		      const struct ipc_desync_log *message, struct bytes piece)
{
	char suffix[SUFFIX_BYTES];
	if (!replays->config->replays.enabled ||
	    message->offset + piece.size > DESYNC_LOG_BYTES_MAX)
		return;
	format_into(suffix, sizeof suffix, DESYNC_SUFFIX "-%u.seat-%u.log", message->frame,
		    message->seat);
	store_piece(replays, room, suffix, message->offset, piece);
}
