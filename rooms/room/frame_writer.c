#include "rooms/room/frame_writer.h"

#include "rooms/room/engine_state.h"
#include "rooms/room/record_keys.h"
#include "rooms/room/replay_stream.h"

_Static_assert(RECORD_HEAD_BYTES + RECORD_LABEL_BYTES + ENTRY_BYTES_MAX <= RECORD_BYTES_MAX,
	       "any entry fits a record");

static void turn_page(struct frame_writer *frame)
{
	struct room *room = frame->room;
	struct engine *engine = room->engine;
	room_trim_log(room);
	log_turn_page(&room->log, &engine->host, &frame->record);
	engine->counters->chunks_unavailable +=
		engine->host.chunk_acquire && !room->log.newest.handle;
	/* At once, as one large frame can overwrite all that memory holds. */
	if (room->log.newest_number >= room->replay_stream.due_page)
		room_set_timer(room, TIMER_REPLAY_STREAM, replay_stream_poll(room));
	if (room->snapshots || (room->has_standby && room_checkpoint_is_stale(room)))
		room_wake_by(room, 0);
}

void frame_begin(struct frame_writer *frame, struct room *room)
{
	*frame = (struct frame_writer){room, log_draft(&room->log)};
	if (writer_left(&frame->record) < RECORD_HEAD_BYTES + RECORD_LABEL_BYTES)
		turn_page(frame);
	frame->record.at += RECORD_HEAD_BYTES;
	if (room->encrypted)
		write_u32(&frame->record, record_keys_use(room));
}

static struct record_jobs finish_record(struct frame_writer *frame, unsigned flags)
{
	enum { CLEAR_BYTES = RECORD_HEAD_BYTES + RECORD_LABEL_BYTES };
	struct room *room = frame->room;
	uint32_t size = (uint32_t)writer_size(&frame->record);
	struct cipher_job cipher = {room->record_keys.key, frame->record.start + CLEAR_BYTES,
				    room->encrypted ? size - CLEAR_BYTES : 0, room->log.end_record};
	record_write_head(frame->record.start, size,
			  flags | (room->encrypted ? RECORD_ENCRYPTED : 0), room->head.frame);
	return (struct record_jobs){cipher, log_append(&room->log, writer_bytes(&frame->record))};
}

void frame_make_room(struct frame_writer *frame, size_t size)
{
	assert_slow(size <= ENTRY_BYTES_MAX);
	if (writer_size(&frame->record) + size > RECORD_BYTES_MAX) {
		struct record_jobs jobs = finish_record(frame, 0);
		crypto_batch_ciphers(&jobs.cipher, frame->room->encrypted);
		crypto_batch_digests(&jobs.digest, 1);
		frame_begin(frame, frame->room);
	}
	if (writer_left(&frame->record) < size)
		turn_page(frame);
}

void frame_add_encoded(struct frame_writer *frame, struct bytes entries)
{
	frame_make_room(frame, entries.size);
	write_bytes(&frame->record, entries.data, entries.size);
}

void frame_add(struct frame_writer *frame, const struct entry *entry)
{
	uint8_t buffer[ENTRY_BYTES_MAX];
	struct writer writer = writer_of(buffer, sizeof buffer);
	entry_write(&writer, entry);
	frame_add_encoded(frame, writer_bytes(&writer));
}

struct record_jobs frame_finish(struct frame_writer *frame)
{
	struct horizon *head = &frame->room->head;
	struct record_jobs jobs = finish_record(frame, RECORD_ENDS_FRAME);
	*head = (struct horizon){head->frame + 1, frame->room->log.end_record, head->record};
	return jobs;
}

void frame_resume_from(struct room *room, uint32_t frame, uint32_t record)
{
	assert(!room->head.frame && record == room->log.end_record);
	room->head = (struct horizon){frame, record, record};
}
