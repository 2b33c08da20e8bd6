#include "control/replay/replay_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "protocol/keys.h"
#include "protocol/record.h"

/* A resume has the dataplane send history again, which is wasted on a disk with less than this. */
enum { RESUME_FREE_BYTES = 128 * 1024, HEADER_BYTES_MAX = 256 };

void replay_file_init(struct replay_file *file, const struct room_identity *identity,
		      uint32_t tick_hz)
{
	*file = (struct replay_file){
		.prefix = file_prefix_of(identity),
		.header = {.created_unix_ms = identity->created_unix_ms, .tick_hz = tick_hz},
	};
	memcpy(file->header.instance, identity->instance, INSTANCE_BYTES);
	memcpy(file->header.room, identity->name, sizeof file->header.room);
	memcpy(file->secret, identity->secret, KEY_BYTES);
}

static int scan(struct replay_file *file, FILE *stream)
{
	uint8_t buffer[REPLAY_BLOCK_BYTES_MAX];
	struct replay_header header;
	struct replay_block block = {0};

	file->size = 0;
	file->progress = (struct replay_progress){0};
	enum replay_status status = replay_read_header(stream, buffer, &header);
	for (; status == REPLAY_OK; status = replay_read_block(stream, buffer, &block)) {
		replay_progress_add(&file->progress, &block);
		file->size = (uint64_t)ftell(stream);
	}
	if (status == REPLAY_TOO_NEW)
		return EPROTO;
	if (status == REPLAY_SYSTEM_ERROR)
		return EIO;
	return ftruncate(fileno(stream), (off_t)file->size) == 0 ? 0 : errno;
}

static int check_and_scan(struct replay_file *file, FILE *stream)
{
	struct stat facts;
	struct statvfs space;

	if (fstat(fileno(stream), &facts) != 0 || fstatvfs(fileno(stream), &space) != 0)
		return errno;
	int error = (uint64_t)facts.st_size == file->size ? 0 : scan(file, stream);
	bool full = space.f_blocks && space.f_bavail * space.f_frsize < RESUME_FREE_BYTES;
	return error || !full || file->progress.ended ? error : ENOSPC;
}

int replay_file_resume(struct replay_file *file, struct store *store)
{
	struct path path = store_path(store, &file->prefix, REPLAY_SUFFIX);
	store_hold(store, &file->prefix);

	int descriptor = store_open(&path, O_RDWR);
	FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, "r");
	if (!stream) {
		file->error = errno;
		if (descriptor >= 0)
			close(descriptor);
		return file->error;
	}
	file->error = check_and_scan(file, stream);
	if (lseek(descriptor, 0, SEEK_END) == 0)
		unlink(path.text);
	(void)fclose(stream);
	return file->error;
}

static int write_at_end(struct replay_file *file, struct store *store, int descriptor,
			struct bytes blocks)
{
	/* Somebody has deleted or changed the file; a resume will find out what is left. */
	if ((uint64_t)lseek(descriptor, 0, SEEK_END) != file->size)
		return ESTALE;
	int error = store_write(store, descriptor, blocks, (off_t)file->size);
	if (error && ftruncate(descriptor, (off_t)file->size) != 0)
		return errno;
	return error;
}

static void write_block(struct replay_file *file, struct store *store, const struct writer *writer,
			const struct replay_block *block)
{
	struct path path = store_path(store, &file->prefix, REPLAY_SUFFIX);
	int descriptor = store_open(&path, O_WRONLY);
	if (descriptor < 0) {
		file->error = errno;
		return;
	}
	file->error = writer->failed ? ENOMEM
				     : write_at_end(file, store, descriptor, writer_bytes(writer));
	close(descriptor);
	if (file->error)
		return;
	file->size += writer_size(writer);
	replay_progress_add(&file->progress, block);
}

static void write_records(struct replay_file *file, struct store *store, uint32_t first_record,
			  struct bytes plain)
{
	uint8_t buffer[HEADER_BYTES_MAX + REPLAY_BLOCK_BYTES_MAX];
	struct writer writer = writer_of(buffer, sizeof buffer);
	struct replay_block block = {.kind = REPLAY_RECORDS};

	if (!file->size) {
		store_hold(store, &file->prefix);
		replay_write_header(&writer, &file->header);
	}
	block.span = replay_write_records(&writer, store->zstd, first_record, plain);
	write_block(file, store, &writer, &block);
}

static void add_plain(const struct replay_file *file, struct writer *plain,
		      const struct record *record, uint32_t number)
{
	uint8_t head[RECORD_HEAD_BYTES], key[KEY_BYTES];
	record_write_head(head, sizeof head + record->entries.size,
			  record->ends_frame ? RECORD_ENDS_FRAME : 0, record->frame);
	write_bytes(plain, head, sizeof head);

	uint8_t *entries = plain->at;
	write_bytes(plain, record->entries.data, record->entries.size);
	if (record->encrypted) {
		record_key_derive(key, file->secret, record->key_label);
		cipher_apply(entries, record->entries.size, key, number);
	}
}

int replay_file_append(struct replay_file *file, struct store *store, uint32_t first_record,
		       struct bytes records)
{
	uint8_t buffer[REPLAY_RECORDS_BYTES_MAX];
	struct reader reader = reader_of(records.data, records.size);
	struct record record;
	uint32_t number = first_record;

	while (number < file->progress.next_record && record_read(&reader, &record))
		number++;
	while (!file->error && !file->progress.ended && reader_left(&reader) && !reader.failed) {
		struct writer plain = writer_of(buffer, sizeof buffer);
		uint32_t first = number;
		while (writer_left(&plain) >= RECORD_BYTES_MAX && record_read(&reader, &record))
			add_plain(file, &plain, &record, number++);
		if (number != first)
			write_records(file, store, first, writer_bytes(&plain));
	}
	return file->error;
}

int replay_file_end(struct replay_file *file, struct store *store, const struct replay_end *end)
{
	uint8_t buffer[HEADER_BYTES_MAX];
	struct writer writer = writer_of(buffer, sizeof buffer);

	if (!file->error && file->size && !file->progress.ended) {
		replay_write_end(&writer, end);
		write_block(file, store, &writer,
			    &(struct replay_block){.kind = REPLAY_END, .end = *end});
	}
	return file->error;
}
