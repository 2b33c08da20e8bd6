/* What control writes, read back through the SDK. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/c/include/tickrelay.h"
#include "control/base/memory.h"
#include "control/replay/history_reader.h"
#include "protocol/keys.h"
#include "protocol/record.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Every frame is two records, and each record's entries are its own number, repeated. */
enum { ENTRIES_BYTES = 600, VERSION_OFFSET = 8 };

static const struct room_identity IDENTITY = {.name = "../a b", .secret = {1}, .instance = {0xab}};
static char folder[64];
static struct store store;
static struct replay_file file;
static struct path path;

static struct codec *codec;

static struct replay_file file_of_run(uint32_t epoch, uint32_t first_record)
{
	struct replay_file made = {&store, codec, .is_replay = true, .epoch = epoch,
				   .first_record = first_record};
	replay_file_identify(&made, &IDENTITY, 15);
	return made;
}

static int set_up(void **state)
{
	(void)state;
	format_into(folder, sizeof folder, "/tmp/tickrelay-[replay]-XXXXXX");
	store = (struct store){.root = mkdtemp(folder), .lock = PTHREAD_MUTEX_INITIALIZER};
	codec = codec_new();
	file = file_of_run(1, 0);
	path = replay_file_path(&file);
	return store.root ? 0 : -1;
}

/* Retention does the cleaning: the folder can go only if the sweep emptied it. */
static int tear_down(void **state)
{
	(void)state;
	replay_file_close(&file, false);
	store.max_bytes = 1;
	store_sweep(&store, 0);
	codec_free(codec);
	return rmdir(folder);
}

/* The key changes every third record. From `fork` on, the records are another branch's. */
static struct history_block block_on_branch(uint32_t first, uint32_t end, uint32_t fork)
{
	static uint8_t buffer[2 * 1024 * 1024], anchor[DIGEST_BYTES];
	struct writer writer = writer_of(buffer, sizeof buffer);
	memset(anchor, 0, sizeof anchor);
	for (uint32_t number = 0; number < end; number++) {
		uint8_t *record = writer.at, head[RECORD_HEAD_BYTES], entries[ENTRIES_BYTES],
			key[KEY_BYTES];
		size_t size = sizeof head + RECORD_LABEL_BYTES + sizeof entries;
		record_write_head(head, size,
				  (number % 2 ? RECORD_ENDS_FRAME : 0) | RECORD_ENCRYPTED,
				  number / 2);
		memset(entries, (int)(number + (number >= fork)), sizeof entries);
		record_key_derive(key, IDENTITY.secret, number / 3);
		cipher_apply(entries, sizeof entries, key, number);
		write_bytes(&writer, head, sizeof head);
		write_u32(&writer, number / 3);
		write_bytes(&writer, entries, sizeof entries);
		if (number < first) {
			record_chain(anchor, anchor, (struct bytes){record, size});
			writer.at = record;
		}
	}
	return (struct history_block){first, anchor, writer_bytes(&writer)};
}

static struct history_block block_of(uint32_t first, uint32_t end)
{
	return block_on_branch(first, end, UINT32_MAX);
}

static int append_block(struct history_block block)
{
	replay_files_append(&(struct file_append){&file, block}, 1);
	return file.error;
}

static int append(uint32_t first, uint32_t end)
{
	return append_block(block_of(first, end));
}

static void end_at(uint32_t frames)
{
	assert_int_equal(replay_file_end(&file, &(struct replay_end){.frames = frames}), 0);
}

struct playback {
	tickrelay_status status;
	tickrelay_replay_info info;
	unsigned frames;
};

static struct playback play(void)
{
	tickrelay_replay *replay;
	struct playback result = {tickrelay_replay_open(&replay, path.text),
				  TICKRELAY_INIT(tickrelay_replay_info), 0};
	if (result.status != TICKRELAY_OK)
		return result;
	for (tickrelay_frame frame; tickrelay_replay_next(replay, &frame); result.frames++) {
		assert_int_equal(frame.entries.size, 2 * ENTRIES_BYTES);
		for (size_t i = 0; i < frame.entries.size; i++)
			assert_int_equal(frame.entries.data[i],
					 (2 * frame.number + i / ENTRIES_BYTES) % 256);
	}
	tickrelay_replay_get_info(replay, &result.info);
	assert_string_equal(result.info.room, IDENTITY.name);
	tickrelay_replay_close(replay);
	return result;
}

static void overlapping_feeds_come_back_once_decrypted_and_compressed(void **state)
{
	(void)state;
	assert_string_equal(file.prefix.text, "1970-01-01/000000-___a_b-ab00000000000000");
	assert_int_equal(append(0, 5), 0);
	assert_int_equal(append(2, 4), 0);
	assert_int_equal(append(3, 300), 0);
	assert_false(play().info.complete);
	end_at(150);
	assert_int_equal(play().frames, 150);
	assert_true(play().info.complete);
	assert_true(file.state.size < 300 * ENTRIES_BYTES / 10);
}

static void an_append_needs_nothing_of_the_last_page_from_the_disk(void **state)
{
	enum { PAGE_BYTES = 4096, FRAMES = 150 };
	(void)state;
	for (uint32_t frame = 0; frame < FRAMES; frame++) {
		assert_int_equal(append(2 * frame, 2 * frame + 2), 0);
		off_t size = (off_t)file.state.size;
		assert_int_equal(truncate(path.text, size - size % PAGE_BYTES), 0);
		assert_int_equal(truncate(path.text, size), 0);
	}
	end_at(FRAMES);
	assert_true(file.state.size > 2UL * PAGE_BYTES);
	assert_true(play().info.complete && play().frames == FRAMES);
}

/* More files than wait for checksums at once. Each is appended to twice, and one in three fails. */
static void appends_that_go_together_are_each_whole_and_fail_alone(void **state)
{
	enum { FILES = 40, FRAMES = 30 };
	static struct replay_file files[FILES];
	struct file_append appends[2 * FILES];
	struct history_block block = block_of(0, 2 * FRAMES);
	size_t frame_bytes = block.records.size / FRAMES;
	(void)state;
	for (unsigned i = 0; i < FILES; i++) {
		files[i] = file_of_run(1, 0);
		format_into(files[i].prefix.text, sizeof files[i].prefix.text, "%s%u",
			    file.prefix.text, i);
		files[i].state.size = i % 3 == 1; /* as if somebody had deleted it */
		uint32_t frames = 1 + i % 10;
		size_t cut = frames * frame_bytes;
		struct bytes start = {block.records.data, cut};
		struct bytes rest = {block.records.data + cut, block.records.size - cut};
		appends[i] = (struct file_append){&files[i], {0, block.anchor, start}};
		appends[2 * FILES - 1 - i] =
			(struct file_append){&files[i], {2 * frames, block.anchor, rest}};
	}
	replay_files_append(appends, 2 * FILES);

	for (unsigned i = 0; i < FILES; i++) {
		int error = replay_file_end(&files[i], &(struct replay_end){.frames = FRAMES});
		assert_int_equal(error, i % 3 == 1 ? ENOENT : 0);
		path = replay_file_path(&files[i]);
		assert_true(error || (play().info.complete && play().frames == FRAMES));
		replay_file_close(&files[i], false);
	}
}

static void a_gap_yields_no_part_of_a_frame(void **state)
{
	(void)state;
	append(0, 5);  /* frames 0 and 1, and half of 2 */
	append(9, 14); /* half of 4, then 5 and 6 */
	end_at(8);
	struct playback playback = play();
	assert_int_equal(playback.frames, 4);
	assert_int_equal(playback.info.frames_missing, 4);
	assert_false(playback.info.complete || playback.info.damaged);
}

static void flip(long offset, int bits)
{
	FILE *stream = must(fopen(path.text, "r+"));
	fseek(stream, offset, SEEK_SET);
	int byte = fgetc(stream);
	fseek(stream, offset, SEEK_SET);
	fputc(byte ^ bits, stream);
	fclose(stream);
}

static void a_change_of_any_byte_is_noticed(void **state)
{
	(void)state;
	append(0, 4);
	end_at(2);
	for (long offset = 0; offset < (long)file.state.size; offset++) {
		flip(offset, 1);
		struct playback playback = play();
		assert_true(playback.status != TICKRELAY_OK || playback.info.damaged);
		assert_false(playback.info.complete);
		flip(offset, 1);
	}
	flip(VERSION_OFFSET, 2);
	assert_int_equal(play().status, TICKRELAY_TOO_NEW);
}

static void a_file_cut_anywhere_is_read_to_its_last_block_and_continued(void **state)
{
	(void)state;
	append(0, 4);
	uint64_t first_block_end = file.state.size;
	append(4, 8);
	for (uint64_t size = file.state.size; size-- > 0;) {
		assert_int_equal(truncate(path.text, (off_t)size), 0);
		assert_int_equal(play().frames, size >= first_block_end ? 2 : 0);

		if (size % 2) { /* else it has a bookmark that the file no longer reaches */
			replay_file_close(&file, false);
			file = file_of_run(1, 0);
		}
		assert_int_equal(replay_file_resume(&file), 0);
		assert_int_equal(file.state.progress.next_record, size >= first_block_end ? 4 : 0);
		append(0, 4);
		append(4, 8);
		assert_int_equal(play().frames, 4);
	}
}

static void a_file_deleted_in_mid_match_is_written_again(void **state)
{
	(void)state;
	append(0, 4);
	store.max_bytes = 1;
	assert_int_equal(store_sweep(&store, 0).for_space.files, 0);
	unlink(path.text);
	assert_int_not_equal(append(4, 8), 0);
	assert_int_equal(replay_file_resume(&file), 0);
	append(0, 8);
	end_at(4);
	assert_true(play().info.complete);
}

/* The record that the answer ends before, or 0. It must be what players were sent. */
static uint32_t read_back(enum history_unit unit, uint32_t position)
{
	struct history_block block;
	struct bytes answer =
		history_read(&file, &(struct ipc_history_read){.unit = unit, .position = position});
	struct reader reader = reader_of(answer.data, answer.size);
	if (!history_block_read(&block, &reader))
		return 0;
	uint32_t end = replay_span_of(block.first_record, block.records).next_record;
	uint32_t record = unit == HISTORY_BY_FRAME ? 2 * position : position;
	struct history_block sent = block_of(block.first_record, end);
	assert_in_range(record, block.first_record, end - (unit == HISTORY_BY_RECORD));
	assert_memory_equal(block.anchor, sent.anchor, DIGEST_BYTES);
	assert_int_equal(block.records.size, sent.records.size);
	assert_memory_equal(block.records.data, sent.records.data, sent.records.size);
	return end;
}

static void records_are_read_back_as_they_were_sent_with_or_without_a_replay(void **state)
{
	(void)state;
	for (unsigned is_replay = 0; is_replay < 2; is_replay++) {
		replay_file_close(&file, false);
		file = file_of_run(1, 0);
		file.is_replay = is_replay;
		file.size_max = UINT64_MAX;
		append(0, 7);
		assert_int_equal(read_back(HISTORY_BY_FRAME, 0), 7);
		append(4, 1200);
		for (uint32_t record = 0; record < 1200; record += 97)
			assert_true(read_back(HISTORY_BY_RECORD, record) &&
				    read_back(HISTORY_BY_FRAME, record / 2));
		assert_false(read_back(HISTORY_BY_RECORD, 1200));
		/* Stored encrypted, it does not compress. */
		assert_int_equal(file.state.size > 1200 * ENTRIES_BYTES, !is_replay);
		append(1301, 1310);
		assert_false(read_back(HISTORY_BY_FRAME, 0) || read_back(HISTORY_BY_FRAME, 650));
		assert_true(read_back(HISTORY_BY_FRAME, 651));
	}
}

static void a_history_file_starts_afresh_at_its_limit(void **state)
{
	(void)state;
	file.is_replay = false;
	file.size_max = 20 * ENTRIES_BYTES;
	for (uint32_t first = 0; first < 100; first += 10)
		assert_int_equal(append(first, first + 10), 0);
	assert_true(file.state.size < 2 * file.size_max && read_back(HISTORY_BY_RECORD, 95));
	assert_false(read_back(HISTORY_BY_RECORD, 0));
}

/* The next run starts at `first_record`, and has been given the file of this one. */
static void move_on(uint32_t first_record)
{
	static uint8_t contents[64 * 1024];
	FILE *stream = must(fopen(path.text, "r"));
	size_t size = fread(contents, 1, sizeof contents, stream);
	fclose(stream);
	unlink(path.text);
	replay_file_close(&file, false);
	file = file_of_run(file.epoch + 1, first_record);
	assert_int_equal(replay_file_add_fetched(&file, 0, (struct bytes){contents, size}), 0);
}

static void a_former_owners_dead_branch_is_cut_off(void **state)
{
	(void)state;
	append_block(block_on_branch(0, 300, 55));
	move_on(51);
	append(51, 100);
	assert_int_equal(replay_file_merge(&file, true), 0);
	append(100, 110);
	assert_true(read_back(HISTORY_BY_RECORD, 0) && read_back(HISTORY_BY_RECORD, 50));
	end_at(55);
	assert_true(play().info.complete && play().frames == 55);
}

static void a_former_owner_that_left_the_true_log_earlier_is_not_believed(void **state)
{
	(void)state;
	append_block(block_on_branch(0, 300, 20));
	move_on(50);
	append(50, 100);
	assert_int_equal(replay_file_merge(&file, true), 0);
	end_at(50);
	assert_int_equal(play().info.frames_missing, 26);
}

static void players_close_the_gap_that_a_crash_left(void **state)
{
	(void)state;
	append(0, 40);
	move_on(200);
	append(200, 210);
	replay_file_merge(&file, true);
	assert_int_equal(replay_file_add_backfill(&file, block_of(120, 200)), 0);
	assert_true(read_back(HISTORY_BY_FRAME, 70) && !read_back(HISTORY_BY_FRAME, 10));
	replay_file_add_backfill(&file, block_of(150, 200)); /* as after a restart of control */
	replay_file_add_backfill(&file, block_of(33, 150));
	assert_int_equal(file.state.progress.gap_end_record, 0);
	end_at(105);
	assert_true(play().info.complete && play().frames == 105);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(overlapping_feeds_come_back_once_decrypted_and_compressed),
		TEST(an_append_needs_nothing_of_the_last_page_from_the_disk),
		TEST(appends_that_go_together_are_each_whole_and_fail_alone),
		TEST(a_gap_yields_no_part_of_a_frame),
		TEST(a_change_of_any_byte_is_noticed),
		TEST(a_file_cut_anywhere_is_read_to_its_last_block_and_continued),
		TEST(a_file_deleted_in_mid_match_is_written_again),
		TEST(records_are_read_back_as_they_were_sent_with_or_without_a_replay),
		TEST(a_history_file_starts_afresh_at_its_limit),
		TEST(a_former_owners_dead_branch_is_cut_off),
		TEST(a_former_owner_that_left_the_true_log_earlier_is_not_believed),
		TEST(players_close_the_gap_that_a_crash_left),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
