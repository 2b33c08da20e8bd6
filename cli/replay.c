/* tickrelay replay info, verify and export */
#include "cli/replay.h"

#include <errno.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "control/base/memory.h"
#include "protocol/entry.h"
#include "protocol/reasons.h"
#include "protocol/replay_reader.h"

const char *replay_status_text(enum replay_status status)
{
	switch (status) {
	case REPLAY_CUT:
		return "cut off inside a block, as by a crash or an unfinished copy";
	case REPLAY_CORRUPT:
		return "a block is corrupt";
	case REPLAY_FOREIGN:
		return "not a replay; name a .replay file from data_dir/replays";
	case REPLAY_TOO_NEW:
		return "written by a later release; upgrade tickrelay";
	default:
		return strerror(errno);
	}
}

/* Of a replay that has been read to its end. False, with the reason, unless it is whole. */
static bool is_whole(const struct replay_reader *reader, struct error *problem)
{
	const struct replay_progress *progress = &reader->progress;
	if (replay_reader_damaged(reader))
		return fail(problem, "%s; readable up to byte %ld, frame %u",
			    replay_status_text(reader->status), reader->good_bytes,
			    progress->next_frame);
	if (progress->frames_missing)
		return fail(problem, "%u frames are missing, in %u gaps", progress->frames_missing,
			    progress->gaps);
	return progress->ended ||
	       fail(problem, "has no end: the match is still on, or its relay or disk failed");
}

static json_t *entry_json(const struct entry *entry)
{
	json_t *json = json_pack("{ss}", "type", entry_kind_name(entry->kind));
	unsigned fields = entry_kind_fields(entry->kind);

	if (fields & ENTRY_HAS_SEAT)
		put_number(json, "seat", entry->seat);
	if (fields & ENTRY_HAS_SEQUENCE)
		put_number(json, "sequence", entry->sequence);
	if (fields & ENTRY_HAS_NAME)
		put(json, "player", opaque_to_json(entry->name));
	if (fields & ENTRY_HAS_ROLE)
		put_text(json, "role", role_name(entry->role));
	if (fields & ENTRY_HAS_REASON)
		put_text(json, "reason", reason_name(entry->reason));
	if (fields & ENTRY_HAS_FRAME)
		put_number(json, "frame", entry->frame);
	if (fields & ENTRY_HAS_TIE)
		put(json, "tie", json_boolean(entry->tie));
	if (fields & ENTRY_HAS_SEED)
		put(json, "seed", hex_to_json(entry->seed));
	if (fields & ENTRY_HAS_DATA)
		put(json, "data", hex_to_json(entry->data));
	return json;
}

/* A drop-in game seats players without end. */
enum { SEATS_LISTED_MAX = 16384 };

struct replay_counts {
	uint64_t frames, inputs, desyncs, seats_given;
	json_t *seats;
};

static bool count_frame(struct replay_counts *counts, const struct replay_frame *frame)
{
	struct reader entries = reader_of(frame->entries.data, frame->entries.size);
	for (struct entry entry; entry_read(&entries, &entry);) {
		counts->inputs += entry.kind == ENTRY_INPUT;
		counts->desyncs += entry.kind == ENTRY_DESYNC;
		if (entry.kind == ENTRY_SEAT && ++counts->seats_given <= SEATS_LISTED_MAX)
			json_array_append_new(counts->seats,
					      json_pack("{sisoss}", "seat", entry.seat, "player",
							opaque_to_json(entry.name), "role",
							role_name(entry.role)));
	}
	counts->frames++;
	return !entries.failed;
}

static json_t *describe(struct replay_reader *reader, const char *path)
{
	struct replay_counts counts = {.seats = json_array()};
	struct error problem;

	for (struct replay_frame frame; replay_reader_next(reader, &frame);)
		if (!count_frame(&counts, &frame))
			reader->status = REPLAY_CORRUPT;

	bool whole = is_whole(reader, &problem);
	uint32_t tick_hz = reader->header.tick_hz;
	json_t *json = json_object();
	put_text(json, "room", reader->header.room);
	put(json, "instance", hex_to_json((struct bytes){reader->header.instance, INSTANCE_BYTES}));
	put_number(json, "created_unix_ms", reader->header.created_unix_ms);
	put_number(json, "tick_hz", tick_hz);
	put_text(json, "file", path);
	put_number(json, "bytes", (uint64_t)reader->good_bytes);
	put_number(json, "frames", counts.frames);
	put_fraction(json, "seconds", tick_hz ? (double)reader->progress.next_frame / tick_hz : 0);
	put_number(json, "inputs", counts.inputs);
	put_number(json, "desyncs", counts.desyncs);
	put_text(json, "reason", reader->progress.ended ? reason_name(reader->end.reason) : NULL);
	put(json, "complete", json_boolean(whole));
	put(json, "damaged", json_boolean(replay_reader_damaged(reader)));
	put_number(json, "frames_missing", reader->progress.frames_missing);
	put_text(json, "problem", whole ? NULL : problem.text);
	put_number(json, "seats_given", counts.seats_given);
	put(json, "seats", counts.seats);
	return json;
}

static struct replay_reader *open_replay(const struct invocation *call, const char *path)
{
	struct replay_reader *reader = NULL;
	enum replay_status status = replay_reader_open(&reader, fopen(path, "rbe"));
	if (status != REPLAY_OK)
		invocation_fail(call, "bad_replay", "%s: %s", path, replay_status_text(status));
	return reader;
}

/* NULL if the file can't be opened. */
static json_t *read_through(const struct invocation *call, const char *path)
{
	struct replay_reader *reader = open_replay(call, path);
	json_t *json = reader ? describe(reader, path) : NULL;
	replay_reader_close(reader);
	return json;
}

int replay_info(struct invocation *call)
{
	static const struct column FACTS[] = {
		{"Room", "room"},
		{"Created", "created"},
		{"Hz", "tick_hz"},
		{"Frames", "frames"},
		{"Seconds", "seconds"},
		{"Inputs", "inputs"},
		{"Desyncs", "desyncs"},
		{"Ended as", "reason"},
		{"Bytes", "bytes"},
		{"Complete", "complete"},
		{"Problem", "problem"},
		{"Seats given", "seats_given"},
		{0},
	};
	static const struct column SEATS[] = {
		{"SEAT", "seat"}, {"PLAYER", "player"}, {"ROLE", "role"}, {0}};

	invocation_parse(call, NULL);
	json_t *json = read_through(call, call->arguments.operands[0]);
	if (!json)
		return EXIT_FAILURE;
	if (call->json) {
		print_json(json);
	} else {
		put_creation_time(json, "created");
		print_facts(FACTS, json);
		putchar('\n');
		print_table(SEATS, json_object_get(json, "seats"));
	}
	json_decref(json);
	return EXIT_SUCCESS;
}

bool replay_verify_file(const struct invocation *call, const char *path)
{
	json_t *json = read_through(call, path);
	bool whole = json_is_true(json_object_get(json, "complete"));
	if (!json)
		return false;
	put(json, "ok", json_boolean(whole));
	if (call->json)
		print_json(json);
	else if (whole)
		print_line("%s: ok, %lld frames", path, number_at(json, "frames"));
	else
		print_line("%s: %s", path, text_at(json, "problem"));
	json_decref(json);
	return whole;
}

int replay_verify(struct invocation *call)
{
	bool all_whole = true;
	invocation_parse(call, NULL);
	for (unsigned i = 0; i < call->arguments.operand_count; i++)
		all_whole &= replay_verify_file(call, call->arguments.operands[i]);
	return all_whole ? EXIT_SUCCESS : EXIT_FAILURE;
}

static bool export_frame(const struct replay_frame *frame)
{
	struct reader reader = reader_of(frame->entries.data, frame->entries.size);
	json_t *line = json_object(), *entries = json_array();

	for (struct entry entry; entry_read(&reader, &entry);)
		json_array_append_new(entries, entry_json(&entry));
	put_number(line, "frame", frame->number);
	put(line, "entries", entries);
	print_json(line);
	json_decref(line);
	return !reader.failed;
}

int replay_export(struct invocation *call)
{
	struct error problem;
	invocation_parse(call, NULL);
	call->json = false; /* so that the output has frames only, whatever happens */

	const char *path = call->arguments.operands[0];
	struct replay_reader *reader = open_replay(call, path);
	if (!reader)
		return EXIT_FAILURE;
	for (struct replay_frame frame; replay_reader_next(reader, &frame);)
		if (!export_frame(&frame))
			reader->status = REPLAY_CORRUPT;
	bool whole = is_whole(reader, &problem);
	replay_reader_close(reader);
	return whole ? EXIT_SUCCESS
		     : invocation_fail(call, "bad_replay", "%s: %s", path, problem.text);
}
