#include "rooms/room/replay_stream.h"

#include "rooms/room/engine_state.h"
#include "rooms/room/reports.h"

enum {
	BURST_BATCHES = 2,
	LAG_US = 5 * US_PER_S,
	/* While control is away, thousands of rooms must not keep asking. */
	RETRY_US = 500 * US_PER_MS,
};

void replay_stream_start(struct room *room, uint32_t record)
{
	struct replay_stream *stream = &room->replay_stream;
	stream->next_record = (uint32_t)min(record, room->log.end_record);
	stream->control_generation = room->engine->control_generation;
	stream->flush_at_us = 0;
	room_set_timer(room, TIMER_REPLAY_STREAM, 0);
}

void replay_stream_note_stored(struct room *room, const struct ipc_stored *stored)
{
	room->replay_stream.stored_record = stored->end_record;
	room->replay_stream.bookmark = stored->bookmark;
	/* Any other log is trimmed when it turns a page, and its seats are in cache. */
	if (room->log.newest_number - room->log.oldest_number >= room->log.table->reserved_count)
		room_trim_log(room);
}

static bool is_wanted(const struct room *room)
{
	return room->replay_stream.control_generation == room->engine->control_generation &&
	       (room->settings.replay || room->state != ROOM_CLOSED);
}

bool replay_stream_is_done(const struct room *room)
{
	return !is_wanted(room) || room->replay_stream.next_record >= room->log.end_record;
}

static bool send_batch(struct room *room)
{
	uint32_t first = room->replay_stream.next_record;
	/* Both ends of a batch are mostly in mid-page. */
	uint32_t end = log_skip_pages(&room->log, first, REPLAY_BATCH_PAGES + 1);
	struct writer writer =
		report_begin(room->engine, IPC_RECORDS, 0, BYTES_OF(room->identity.instance));
	log_write_block(&room->log, first, end, &writer);
	if (!report_send(room->engine, &writer, (struct bytes){0}))
		return false;
	room->replay_stream.next_record = end;
	return true;
}

uint64_t replay_stream_poll(struct room *room)
{
	struct replay_stream *stream = &room->replay_stream;
	uint64_t now_us = room->engine->now_us;
	if (!is_wanted(room))
		return NEVER;
	if (now_us < stream->flush_at_us && room->log.newest_number < stream->due_page &&
	    room->state < ROOM_CLOSED)
		return stream->flush_at_us;

	stream->next_record = (uint32_t)max(stream->next_record, room->log.oldest_record);
	for (unsigned batches = 0; stream->next_record < room->log.end_record; batches++) {
		if (batches == BURST_BATCHES)
			return now_us + US_PER_MS;
		if (reports_are_backed_up(room->engine) || !send_batch(room))
			return now_us + RETRY_US;
	}
	/* Rooms that start together should not send together ever after. */
	uint32_t head_start = stream->next_record ? 0 : room_index(room) % REPLAY_BATCH_PAGES;
	stream->due_page = room->log.newest_number + REPLAY_BATCH_PAGES - head_start;
	stream->flush_at_us = room->settings.replay ? now_us + LAG_US : NEVER;
	return stream->flush_at_us;
}
