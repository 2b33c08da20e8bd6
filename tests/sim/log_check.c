/* What must be true of every log: one version of each frame, and each input once, in order. */
#include <stdlib.h>

#include "protocol/record.h"
#include "rooms/room/room.h"
#include "tests/sim/session_game.h"

uint64_t digest_more(uint64_t digest, const void *data, size_t size)
{
	for (const uint8_t *byte = data; size--; byte++)
		digest = (digest ^ *byte) * UINT64_C(0x100000001b3) + 1;
	return digest;
}

static struct logged_frame *frame_at(struct match *match, uint32_t frame)
{
	if (frame >= match->frame_capacity) {
		size_t capacity = 2 * (size_t)frame + 256;
		struct logged_frame *frames = calloc(capacity, sizeof *frames);
		if (match->frames)
			memcpy(frames, match->frames, match->frame_capacity * sizeof *frames);
		free(match->frames);
		match->frames = frames;
		match->frame_capacity = capacity;
	}
	return &match->frames[frame];
}

void log_check_note_seals(struct match *match)
{
	const struct room *room = match_room(match);
	while (room && match->frames_sealed < room->head.frame)
		frame_at(match, match->frames_sealed++)->sealed_us = match->world->now_us;
}

void log_check_frame(struct match *match, uint32_t frame, uint64_t digest)
{
	struct logged_frame *logged = frame_at(match, frame);
	CHECK(match->world, match->may_fork || !logged->digest || logged->digest == (digest | 1));
	logged->digest = digest | 1;
}

void log_check_state(struct match *match, uint32_t frame, uint64_t state)
{
	struct logged_frame *logged = frame_at(match, frame);
	CHECK(match->world, match->may_fork || !logged->state || logged->state == (state | 1));
	logged->state = state | 1;
}

static void check_sequence(struct match *match, const struct entry *entry)
{
	CHECK(match->world, !match->has_sequence[entry->seat] ||
				    entry->sequence == match->next_sequence[entry->seat]);
	match->has_sequence[entry->seat] = true;
	match->next_sequence[entry->seat] = entry->sequence + 1;
}

static void check_input(struct match *match, const struct entry *entry, uint32_t frame)
{
	struct world *world = match->world;
	struct input_head head;
	CHECK(world, match->present[entry->seat] && entry->data.size >= sizeof head);
	memcpy(&head, entry->data.data, sizeof head);
	for (size_t i = sizeof head; i < entry->data.size; i++)
		CHECK(world, entry->data.data[i] == (uint8_t)(head.count + i));

	struct session *session = &world->sessions[head.session];
	bool drops = match->description.settings.late == LATE_DROP;
	CHECK(world, head.count < session->sent);
	CHECK(world,
	      session->unaccountable || (drops ? head.count >= session->logged + session->dropped
					       : head.count == session->logged));
	if (head.for_frame)
		CHECK(world, distance16(frame + 1, head.for_frame) >= 0);
	session->dropped = head.count - session->logged;
	session->logged++;
	/* A large frame's first records are streamed while it is being sealed. */
	session->delay_us += (frame_at(match, frame)->sealed_us ?: world->now_us) - head.sent_us;
}

static void check_entries(struct match *match, struct bytes entries, uint32_t frame)
{
	struct reader reader = reader_of(entries.data, entries.size);
	for (struct entry entry; entry_read(&reader, &entry);) {
		CHECK(match->world, !match->entry_counts[ENTRY_END]);
		match->entry_counts[entry.kind]++;
		if (match->has_sessions)
			plain_game_take_entry(&match->plain_game, &entry);
		if (entry.kind == ENTRY_INPUT || entry.kind == ENTRY_INPUT_DROPPED)
			check_sequence(match, &entry);
		if (entry.kind == ENTRY_INPUT)
			check_input(match, &entry, frame);
		if (entry.kind == ENTRY_SEAT)
			CHECK(match->world, !match->present[entry.seat]);
		if (entry.kind == ENTRY_JOINED)
			match->present[entry.seat] = true;
		if (entry.kind == ENTRY_LEFT)
			match->present[entry.seat] = match->has_sequence[entry.seat] = false;
	}
	CHECK(match->world, !reader.failed);
}

void log_check_note_records(struct match *match, uint32_t first_record, struct bytes records)
{
	struct reader reader = reader_of(records.data, records.size);
	CHECK(match->world, first_record == match->next_record);
	log_check_note_seals(match);
	match->log_bytes += records.size;
	for (struct record record; record_read(&reader, &record); match->next_record++) {
		uint8_t entries[RECORD_BYTES_MAX], key[KEY_BYTES];
		memcpy(entries, record.entries.data, record.entries.size);
		CHECK(match->world, record.encrypted == match->description.settings.encrypt);
		if (record.encrypted) {
			record_key_derive(key, match->description.identity.secret,
					  record.key_label);
			cipher_apply(entries, record.entries.size, key, match->next_record);
		}
		check_entries(match, (struct bytes){entries, record.entries.size}, record.frame);
		match->replayed_digest =
			digest_more(match->replayed_digest, entries, record.entries.size);
		if (record.ends_frame) {
			log_check_frame(match, record.frame, match->replayed_digest);
			match->replayed_state = mix(match->replayed_state + match->replayed_digest);
			match->replayed_digest = 0;
			if (match->has_sessions)
				match->replayed_state = plain_game_step(match, record.frame);
		}
	}
	CHECK(match->world, !reader.failed);
}
