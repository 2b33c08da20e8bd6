#include "rooms/room/replay_stream.h"

#include "rooms/room/engine_state.h"
#include "rooms/room/reports.h"

enum {
	STREAM_LAG_US = 5 * US_PER_S,
	STREAM_BURST_PAGES = 8,
	/* While control is away, thousands of rooms must not keep asking. */
	STREAM_RETRY_US = 500 * US_PER_MS,
};

void replay_stream_start(struct room *room, uint32_t record)
{
	room->replay_stream.next_record = (uint32_t)min(record, room->log.end_record);
	room->replay_stream.control_generation = room->engine->control_generation;
	replay_stream_flush(room);
}

void replay_stream_flush(struct room *room)
{
	room->replay_stream.flush_at_us = 0;
	room_set_timer(room, TIMER_REPLAY_STREAM, 0);
}

static bool is_wanted(const struct room *room)
{
	return room->replay_stream.control_generation == room->engine->control_generation;
}

bool replay_stream_is_done(const struct room *room)
{
	return !is_wanted(room) || room->replay_stream.next_record >= room->log.end_record;
}

static bool stream_page(struct room *room)
{
	struct ipc_records message = {.first_record = room->replay_stream.next_record};
	struct bytes records;
	uint32_t end = log_rest_of_page(&room->log, room->replay_stream.next_record, &records);
	memcpy(message.instance, room->identity.instance, INSTANCE_BYTES);
	struct writer writer = report_begin(room->engine, IPC_RECORDS, 0, BYTES_OF(message));
	if (!report_send(room->engine, &writer, records))
		return false;
	room->replay_stream.next_record = end;
	return true;
}

uint64_t replay_stream_poll(struct room *room)
{
	struct replay_stream *stream = &room->replay_stream;
	uint64_t now_us = room->engine->now_us;
	if (!is_wanted(room) || room->backfill.active)
		return NEVER;
	/* Whole pages make few messages; a slow room's part page follows before it gets stale. */
	bool flush = now_us >= stream->flush_at_us || room->state >= ROOM_CLOSING;
	uint32_t end = flush ? room->log.end_record : room->log.newest_first_record;
	stream->next_record = (uint32_t)max(stream->next_record, room->log.oldest_record);

	unsigned pages = 0;
	for (; stream->next_record < end; pages++) {
		if (pages == STREAM_BURST_PAGES)
			return now_us + US_PER_MS;
		if (!stream_page(room))
			return now_us + STREAM_RETRY_US;
	}
	if (pages || flush)
		stream->flush_at_us = now_us + STREAM_LAG_US;
	return stream->flush_at_us;
}
