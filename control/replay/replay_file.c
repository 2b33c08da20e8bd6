#include "control/replay/replay_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "control/base/memory.h"
#include "control/replay/disk.h"
#include "control/replay/merge.h"
#include "protocol/numbers.h"
#include "protocol/record.h"

/* A resume has the dataplane send history again, which is wasted on a disk with less than this. */
enum { RESUME_FREE_BYTES = 128 * 1024 };
enum { CACHE_PAGE_BYTES = 4096, PENDING_MAX = DISK_GROUP_TASKS };

void replay_file_identify(struct replay_file *file, const struct room_identity *identity,
			  uint32_t tick_hz)
{
	file->prefix = file_prefix_of(identity);
	file->header = (struct replay_header){.created_unix_ms = identity->created_unix_ms,
					      .tick_hz = tick_hz};
	memcpy(file->header.instance, identity->instance, INSTANCE_BYTES);
	memcpy(file->header.room, identity->name, sizeof file->header.room);
	memcpy(file->secret, identity->secret, KEY_BYTES);
}

static struct path path_of(const struct replay_file *file, const char *suffix)
{
	return store_path(file->store, &file->prefix, suffix);
}

struct path replay_file_path(const struct replay_file *file)
{
	return path_of(file, file->is_replay ? REPLAY_SUFFIX : HISTORY_SUFFIX);
}

static void set_state(struct replay_file *file, struct file_state state)
{
	free(file->index.marks);
	file->index = (struct segment_index){0};
	free(file->tail.data);
	file->tail = (struct file_tail){0};
	file->state = state;
}

static void count_growth(const struct replay_file *file, uint64_t size_before)
{
	if (file->is_replay)
		file->store->used_bytes += file->state.size - size_before;
}

static int scan(struct replay_file *file, FILE *stream)
{
	struct file_state *state = &file->state;
	struct replay_header header;
	struct replay_block block = {0};
	enum replay_status status = REPLAY_OK;
	if (!state->size)
		status = replay_read_header(stream, file->codec->block, &header);
	else if (fseeko(stream, (off_t)state->size, SEEK_SET) != 0)
		return errno;
	for (; status == REPLAY_OK;
	     status = replay_read_block(stream, file->codec->block, &block)) {
		replay_progress_add(&state->progress, &block);
		if (block.kind != REPLAY_CHAIN)
			state->size = (uint64_t)ftello(stream);
	}
	if (status == REPLAY_TOO_NEW)
		return EPROTO;
	if (status == REPLAY_SYSTEM_ERROR)
		return EIO;
	return ftruncate(fileno(stream), (off_t)state->size) == 0 ? 0 : errno;
}

static int check_and_scan(struct replay_file *file, FILE *stream)
{
	struct stat facts;
	struct statvfs space;
	if (fstat(fileno(stream), &facts) != 0 || fstatvfs(fileno(stream), &space) != 0)
		return errno;
	if (facts.st_ino != file->state.inode || (uint64_t)facts.st_size < file->state.size)
		set_state(file, (struct file_state){.inode = facts.st_ino});
	int error = (uint64_t)facts.st_size == file->state.size ? 0 : scan(file, stream);
	bool full = space.f_blocks && space.f_bavail * space.f_frsize < RESUME_FREE_BYTES;
	return error || !full || file->state.progress.ended ? error : ENOSPC;
}

int replay_file_resume(struct replay_file *file)
{
	struct path path = replay_file_path(file);
	store_hold(file->store, &file->prefix);
	file->tail.size = 0;
	FILE *stream = store_open_stream(&path, O_RDWR, "r");
	if (!stream)
		return file->error = errno;
	file->error = check_and_scan(file, stream);
	if (lseek(fileno(stream), 0, SEEK_END) == 0)
		unlink(path.text);
	(void)fclose(stream);
	return file->error;
}

static struct writer begin_output(struct codec *codec, const struct file_tail *tail)
{
	struct writer output = writer_of(codec->output, sizeof codec->output);
	write_bytes(&output, tail->data, tail->size);
	return output;
}

/* `size` is that of the file, which is left as it was if the write fails. */
static int write_at_end(int descriptor, uint64_t *size, struct file_tail *tail,
			const struct writer *output)
{
	uint64_t start = *size - tail->size;
	int error = output->failed ? ENOMEM
				   : store_write(descriptor, writer_bytes(output), (off_t)start);
	if (error)
		return ftruncate(descriptor, (off_t)*size) == 0 ? error : errno;
	*size = start + writer_size(output);
	tail->size = min(*size % CACHE_PAGE_BYTES, writer_size(output));
	tail->data = tail->data ?: must(malloc(CACHE_PAGE_BYTES));
	memcpy(tail->data, output->at - tail->size, tail->size);
	return 0;
}

/* Takes a segment off `block`. `size` is that of the file that it is for. */
static struct written_segment encode_next(const struct replay_file *file, uint64_t size,
					  struct writer *output, struct history_block *block,
					  uint8_t anchor[DIGEST_BYTES])
{
	if (!size)
		replay_write_header(output, &file->header);
	return segment_write(output, file->codec, file->epoch, block, anchor,
			     file->is_replay ? file->secret : NULL);
}

/* Sets the file's error if it gives -1. */
static int open_at_end(struct replay_file *file)
{
	struct path path = replay_file_path(file);
	struct stat facts;
	if (!file->state.size)
		store_hold(file->store, &file->prefix);
	/* An open that may create locks the folder, which all writers share. */
	int descriptor = file->state.size ? open(path.text, O_WRONLY | O_CLOEXEC)
					  : store_open(&path, O_WRONLY | O_TRUNC);
	if (descriptor < 0 || fstat(descriptor, &facts) != 0)
		file->error = errno;
	else if ((uint64_t)facts.st_size != file->state.size)
		file->error = ESTALE; /* somebody has changed it; a resume finds what is left */
	else
		file->state.inode = facts.st_ino;
	if (file->error && descriptor >= 0)
		close(descriptor);
	return file->error ? -1 : descriptor;
}

static void write_block(struct replay_file *file, const struct writer *output,
			const struct replay_block *block)
{
	uint64_t size_before = file->state.size;
	int descriptor = open_at_end(file);
	if (descriptor < 0)
		return;
	file->error = write_at_end(descriptor, &file->state.size, &file->tail, output);
	if (!file->error)
		replay_progress_add(&file->state.progress, block);
	count_growth(file, size_before);
	close(descriptor);
}

/* Segments in a codec's `appends` that wait for their checksums. Each is for a different file. */
struct pending_segments {
	unsigned count;
	size_t used_bytes;
	struct checksum_job checksums[PENDING_MAX];
	struct pending_segment {
		struct replay_file *file;
		struct writer output;
		struct replay_span span;
	} segments[PENDING_MAX];
};

static void write_pending(struct pending_segments *pending)
{
	crypto_batch_checksums(pending->checksums, pending->count);
	for (const struct pending_segment *segment = pending->segments;
	     segment < pending->segments + pending->count; segment++)
		write_block(segment->file, &segment->output,
			    &(struct replay_block){REPLAY_RECORDS, .span = segment->span});
	pending->count = 0;
	pending->used_bytes = 0;
}

static void add_pending(struct pending_segments *pending, struct replay_file *file,
			struct history_block *block, uint8_t anchor[DIGEST_BYTES])
{
	struct writer output =
		writer_of(file->codec->appends + pending->used_bytes, SEGMENT_BYTES_MAX);
	write_bytes(&output, file->tail.data, file->tail.size);
	struct written_segment written =
		encode_next(file, file->state.size, &output, block, anchor);
	pending->checksums[pending->count] = written.checksum;
	pending->segments[pending->count++] = (struct pending_segment){file, output, written.span};
	pending->used_bytes += writer_size(&output) + CHECKSUM_JOB_SPARE_BYTES;
	if (block->records.size || pending->count == PENDING_MAX ||
	    pending->used_bytes + SEGMENT_BYTES_MAX > sizeof file->codec->appends)
		write_pending(pending);
}

static void append(struct pending_segments *pending, struct replay_file *file,
		   struct history_block block)
{
	struct reader reader = reader_of(block.records.data, block.records.size);
	uint8_t anchor[DIGEST_BYTES];
	for (unsigned i = 0; i < pending->count; i++)
		if (pending->segments[i].file == file)
			write_pending(pending);
	memcpy(anchor, block.anchor, DIGEST_BYTES);
	for (struct record record;
	     block.first_record < file->state.progress.next_record && record_read(&reader, &record);
	     block.first_record++)
		record_chain(anchor, anchor, record.whole);
	block.records = read_rest(&reader);
	if (file->error || file->state.progress.ended || !block.records.size)
		return;

	if (!file->is_replay && file->state.size > file->size_max)
		set_state(file, (struct file_state){0});
	while (!file->error && block.records.size)
		add_pending(pending, file, &block, anchor);
}

void replay_files_append(const struct file_append *appends, unsigned count)
{
	struct pending_segments pending = {0};
	for (unsigned i = 0; i < count; i++)
		append(&pending, appends[i].file, appends[i].block);
	write_pending(&pending);
}

int replay_file_end(struct replay_file *file, const struct replay_end *end)
{
	if (file->backfill.next_record)
		replay_file_merge(file, false);
	struct writer writer = begin_output(file->codec, &file->tail);
	if (file->error || !file->state.size || file->state.progress.ended)
		return file->error;
	replay_write_end(&writer, end);
	write_block(file, &writer, &(struct replay_block){REPLAY_END, .end = *end});
	return file->error;
}

int replay_file_add_backfill(struct replay_file *file, struct history_block block)
{
	struct path path = path_of(file, BACKFILL_SUFFIX);
	uint8_t anchor[DIGEST_BYTES];
	int descriptor = store_open(&path, O_WRONLY);
	if (descriptor < 0)
		return errno;
	uint64_t size = (uint64_t)lseek(descriptor, 0, SEEK_END);
	struct file_tail tail = {0};
	int error = 0;
	memcpy(anchor, block.anchor, DIGEST_BYTES);
	for (struct history_block rest = block; !error && rest.records.size;) {
		struct writer output = begin_output(file->codec, &tail);
		struct written_segment written = encode_next(file, size, &output, &rest, anchor);
		crypto_batch_checksums(&written.checksum, 1);
		error = write_at_end(descriptor, &size, &tail, &output);
	}
	free(tail.data);
	close(descriptor);
	if (error)
		return error;
	file->backfill = replay_span_of(block.first_record, block.records);
	bool closes_gap = block.first_record <= file->state.progress.gap_first_record;
	return closes_gap ? replay_file_merge(file, false) : 0;
}

int replay_file_add_fetched(struct replay_file *file, uint64_t offset, struct bytes chunk)
{
	struct path path = path_of(file, FETCHED_SUFFIX);
	int descriptor = store_open(&path, O_WRONLY | (offset ? 0 : O_TRUNC));
	if (descriptor < 0)
		return errno;
	int error = store_write(descriptor, chunk, (off_t)offset);
	close(descriptor);
	return error;
}

static void add_part(struct merge *merge, const struct replay_file *file, struct path path)
{
	struct replay_header header;
	FILE *part = fopen(path.text, "rbe");
	if (part && replay_read_header(part, file->codec->block, &header) == REPLAY_OK &&
	    !memcmp(header.instance, file->header.instance, INSTANCE_BYTES))
		merge->parts[merge->part_count++] = part;
	else if (part)
		(void)fclose(part);
}

static int replace_with(struct replay_file *file, const struct merge *merge)
{
	struct path path = path_of(file, MERGED_SUFFIX), own = replay_file_path(file);
	struct file_state state = {0};
	struct stat facts;
	FILE *output = store_open_stream(&path, O_WRONLY | O_TRUNC, "w");
	if (!output)
		return errno;
	int error = merge_write(merge, &file->header, output, &state.progress);
	if (!error && fstat(fileno(output), &facts) == 0 && rename(path.text, own.text) == 0) {
		uint64_t size_before = file->state.size;
		state.inode = facts.st_ino;
		state.size = (uint64_t)facts.st_size;
		set_state(file, state);
		count_growth(file, size_before);
	} else {
		error = error ?: errno;
		unlink(path.text);
	}
	(void)fclose(output);
	return error;
}

static void delete_file(const struct replay_file *file, const char *suffix)
{
	struct path path = path_of(file, suffix);
	store_delete(path.text);
}

int replay_file_merge(struct replay_file *file, bool with_fetched)
{
	struct merge merge = {file->codec, .secret = file->secret, file->epoch, file->first_record};
	add_part(&merge, file, path_of(file, BACKFILL_SUFFIX));
	if (with_fetched)
		add_part(&merge, file, path_of(file, FETCHED_SUFFIX));
	file->backfill = (struct replay_span){0};
	if (!merge.part_count)
		return 0;
	unsigned older_count = merge.part_count;
	store_hold(file->store, &file->prefix);
	add_part(&merge, file, replay_file_path(file));
	/* What this run has stored must not be lost because it could not be opened just now. */
	bool lacks_own = file->state.size && merge.part_count == older_count;
	int error = lacks_own ? ESTALE : replace_with(file, &merge);
	while (merge.part_count)
		(void)fclose(merge.parts[--merge.part_count]);
	if (!error)
		delete_file(file, BACKFILL_SUFFIX);
	if (with_fetched)
		delete_file(file, FETCHED_SUFFIX);
	return error;
}

void replay_file_close(struct replay_file *file, bool keeps_history)
{
	if (file->backfill.next_record && (file->is_replay || keeps_history))
		replay_file_merge(file, false);
	if (file->epoch > 1) {
		delete_file(file, BACKFILL_SUFFIX);
		delete_file(file, FETCHED_SUFFIX);
	}
	if (!file->is_replay && !keeps_history)
		delete_file(file, HISTORY_SUFFIX);
	store_release(file->store, &file->prefix);
	set_state(file, (struct file_state){0});
	sodium_memzero(file->secret, KEY_BYTES);
}
