#include "rooms/room/record_keys.h"

#include "rooms/room/engine_state.h"
#include "rooms/room/history_window.h"

enum { KEY_BODY_BYTES = RECORD_LABEL_BYTES + KEY_BYTES, KEY_PART_BYTES = 2 + KEY_BODY_BYTES };

/* Equal to no label. */
#define NO_LABEL UINT64_MAX

void record_keys_change(struct room *room)
{
	if (!room->encrypted)
		return;
	engine_random(room->engine, &room->record_keys.label, sizeof room->record_keys.label);
	record_key_derive(room->record_keys.key, room->identity.secret, room->record_keys.label);
	room->record_keys.first_record = UINT32_MAX;
}

static void write_key(struct writer *parts, const struct room *room, uint32_t label)
{
	uint8_t key[KEY_BYTES];
	record_key_derive(key, room->identity.secret, label);
	write_part_head(parts, PART_KEY, KEY_BODY_BYTES);
	write_u32(parts, label);
	write_bytes(parts, key, sizeof key);
}

/* Leaves out the key of the records that the span starts with, if that has the label `known`. */
static void send_keys(struct room *room, struct seat *seat, const struct span *span, uint64_t known)
{
	struct writer parts = notice_begin(room);
	for (unsigned i = 0; i < 2 && span->body.slices[i].size; i++) {
		struct reader records =
			reader_of(span->body.slices[i].data, span->body.slices[i].size);
		for (struct record record; record_read(&records, &record);
		     known = record.key_label) {
			if (record.key_label == known)
				continue;
			if (writer_left(&parts) < KEY_PART_BYTES) {
				notice_send(room, seat, &parts);
				parts = notice_begin(room);
			}
			write_key(&parts, room, record.key_label);
		}
	}
	if (writer_size(&parts))
		notice_send(room, seat, &parts);
}

void record_keys_send_changes(struct room *room, struct seat *seat, const struct span *span)
{
	const struct log *log = span->first ? seat_log(room, seat, span->first - 1) : NULL;
	send_keys(room, seat, span,
		  log && span->first <= log->end_record ? log_record(log, span->first - 1).key_label
							: NO_LABEL);
}

void record_keys_tell(struct room *room, struct seat *seat, uint32_t record)
{
	const struct log *log = seat_log(room, seat, record);
	if (!room->encrypted || !log)
		return;
	uint32_t limit = seat_log_limit(room, seat, log);
	if (record == room->log.end_record && record == limit) {
		struct writer parts = notice_begin(room);
		write_key(&parts, room, room->record_keys.label);
		notice_send(room, seat, &parts);
	} else if (record <= limit && record < log->end_record) {
		struct span span;
		log_span(log, record, (uint32_t)max(limit, record + 1), &span);
		send_keys(room, seat, &span, NO_LABEL);
	}
}
