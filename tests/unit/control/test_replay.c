/* What control writes, read back through the SDK. */
#include <stdlib.h>
#include <unistd.h>

#include "client/c/include/tickrelay.h"
#include "control/base/memory.h"
#include "control/replay/replay_file.h"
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

static int set_up(void **state)
{
	(void)state;
	format_into(folder, sizeof folder, "/tmp/tickrelay-[replay]-XXXXXX");
	store = (struct store){.root = mkdtemp(folder), .zstd = ZSTD_createCCtx()};
	replay_file_init(&file, &IDENTITY, 15);
	path = store_path(&store, &file.prefix, REPLAY_SUFFIX);
	return store.root ? 0 : -1;
}

/* Retention does the cleaning: the folder can go only if the sweep emptied it. */
static int tear_down(void **state)
{
	(void)state;
	store_release(&store, &file.prefix);
	store.max_bytes = 1;
	store_sweep(&store, 0);
	ZSTD_freeCCtx(store.zstd);
	return rmdir(folder);
}

/* Every third record is encrypted, each under a key of its own. */
static int append(uint32_t first, uint32_t end)
{
	static uint8_t buffer[256 * 1024];
	struct writer writer = writer_of(buffer, sizeof buffer);

	for (uint32_t number = first; number < end; number++) {
		uint8_t head[RECORD_HEAD_BYTES], entries[ENTRIES_BYTES], key[KEY_BYTES];
		bool encrypted = number % 3 == 0;
		record_write_head(
			head, sizeof head + sizeof entries + (encrypted ? RECORD_LABEL_BYTES : 0),
			(number % 2 ? RECORD_ENDS_FRAME : 0) | (encrypted ? RECORD_ENCRYPTED : 0),
			number / 2);
		write_bytes(&writer, head, sizeof head);
		memset(entries, (int)number, sizeof entries);
		if (encrypted) {
			write_u32(&writer, number);
			record_key_derive(key, IDENTITY.secret, number);
			cipher_apply(entries, sizeof entries, key, number);
		}
		write_bytes(&writer, entries, sizeof entries);
	}
	return replay_file_append(&file, &store, first, writer_bytes(&writer));
}

static void end_at(uint32_t frames)
{
	assert_int_equal(replay_file_end(&file, &store, &(struct replay_end){.frames = frames}), 0);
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
	assert_true(file.size < 300 * ENTRIES_BYTES / 10);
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
	for (long offset = 0; offset < (long)file.size; offset++) {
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
	uint64_t first_block_end = file.size;
	append(4, 8);
	for (uint64_t size = file.size; size-- > 0;) {
		assert_int_equal(truncate(path.text, (off_t)size), 0);
		assert_int_equal(play().frames, size >= first_block_end ? 2 : 0);

		replay_file_init(&file, &IDENTITY, 15);
		assert_int_equal(replay_file_resume(&file, &store), 0);
		assert_int_equal(file.progress.next_record, size >= first_block_end ? 4 : 0);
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
	assert_int_equal(replay_file_resume(&file, &store), 0);
	append(0, 8);
	end_at(4);
	assert_true(play().info.complete);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(overlapping_feeds_come_back_once_decrypted_and_compressed),
		TEST(a_gap_yields_no_part_of_a_frame),
		TEST(a_change_of_any_byte_is_noticed),
		TEST(a_file_cut_anywhere_is_read_to_its_last_block_and_continued),
		TEST(a_file_deleted_in_mid_match_is_written_again),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
