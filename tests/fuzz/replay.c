/*
 * Replay files, as the library, `tickrelay replay` and control read them. An input is
 * parts. Each becomes a block of its kind with a good checksum, but for the two kinds below.
 */
#include <sodium.h>

#include "cli/commands.h"
#include "control/replay/history_reader.h"
#include "protocol/replay_reader.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/scratch.h"

enum {
	AS_IT_IS = 0,
	TO_COMPRESS = 0x80, /* a RECORDS block, with plain records after its span */
};

enum { FILE_BYTES_MAX = 1 << 20 };

static void add_block(struct writer *file, uint8_t kind, struct bytes body)
{
	const uint8_t *start = file->at;
	uint8_t checksum[DIGEST_BYTES];
	write_u8(file, kind);
	write_u32(file, (uint32_t)body.size);
	write_bytes(file, body.data, body.size);
	crypto_generichash(checksum, sizeof checksum, start, (size_t)(file->at - start), NULL, 0);
	write_bytes(file, checksum, sizeof checksum);
}

static void add_compressed(struct writer *file, struct reader plain)
{
	static uint8_t body[REPLAY_BLOCK_BYTES_MAX];
	size_t head = sizeof(struct replay_span);
	read_into(&plain, body, head);
	size_t size =
		ZSTD_compress(body + head, sizeof body - head, plain.at, reader_left(&plain), 1);
	REQUIRE(!ZSTD_isError(size));
	add_block(file, REPLAY_RECORDS, (struct bytes){body, head + size});
}

static struct bytes assemble(struct reader input)
{
	static uint8_t buffer[FILE_BYTES_MAX];
	struct writer file = writer_of(buffer, sizeof buffer);
	for (struct part part; read_part(&input, &part);)
		if (part.kind == AS_IT_IS)
			write_bytes(&file, part.body.at, reader_left(&part.body));
		else if (part.kind == TO_COMPRESS)
			add_compressed(&file, part.body);
		else
			add_block(&file, part.kind, read_rest(&part.body));
	return writer_bytes(&file);
}

struct playback {
	unsigned frames;
	bool complete;
	long good_bytes;
};

static struct playback play(const char *path)
{
	struct playback playback = {0};
	struct replay_reader *reader;
	uint64_t next = 0;
	if (replay_reader_open(&reader, fopen(path, "rbe")) != REPLAY_OK)
		return playback;
	for (struct replay_frame frame; replay_reader_next(reader, &frame); playback.frames++) {
		REQUIRE(frame.number >= next && frame.entries.size <= FRAME_BYTES_MAX);
		next = frame.number + 1ULL;
	}
	playback.complete = replay_is_complete(&reader->progress) && !replay_reader_damaged(reader);
	playback.good_bytes = reader->good_bytes;
	REQUIRE(!playback.complete || playback.frames == reader->end.frames);
	replay_reader_close(reader);
	return playback;
}

static int run(command *subcommand, char *path)
{
	static const struct subcommand REPLAY = {.operands = "FILE", .operands_max = 1};
	return subcommand(&(struct invocation){.subcommand = &REPLAY,
					       .name = "replay",
					       .argc = 2,
					       .argv = (char *[]){"replay", path, NULL}});
}

static void try_commands(char *path, bool complete)
{
	fuzz_hush();
	run(replay_info, path);
	int verified = run(replay_verify, path), exported = run(replay_export, path);
	REQUIRE(verified == exported && (complete || verified != EXIT_SUCCESS));
}

/* The file must play as before once it is resumed. Then it is read back, and merged with itself. */
static void use_in_control(struct bytes contents, const char *path, unsigned frames)
{
	static struct codec *codec;
	struct scratch_path root = scratch_path("");
	struct store store = {.root = root.text, .lock = PTHREAD_MUTEX_INITIALIZER};
	codec = codec ?: codec_new();
	struct replay_file file = {
		&store, codec, {"match"}, .is_replay = true, .epoch = 2, .first_record = 3};
	replay_file_resume(&file);
	REQUIRE(play(path).frames == frames);
	for (uint32_t i = 0; i < 6; i++)
		history_read(&file, &(struct ipc_history_read){.unit = i % 2, .position = i / 2});
	scratch_write("keep", contents); /* or the folder goes with the match's last file */
	replay_file_add_fetched(&file, 0, contents);
	replay_file_merge(&file, true);
	play(path);
	replay_file_close(&file, false);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bytes file = assemble(reader_of(data, size));
	struct scratch_path path = scratch_write("match" REPLAY_SUFFIX, file);
	struct playback playback = play(path.text);

	REQUIRE((size_t)playback.good_bytes <= file.size);
	try_commands(path.text, playback.complete);
	use_in_control(file, path.text, playback.frames);
	return 0;
}
