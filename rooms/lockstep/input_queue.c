#include "rooms/lockstep/input_queue.h"

#include "rooms/room/engine_state.h"

/* Stands before each entry in a seat's queue. */
struct queued_input {
	uint32_t frame;
	uint32_t size;
};

bool input_queue_push(struct engine *engine, struct seat *seat, uint32_t frame,
		      const struct entry *entry)
{
	uint8_t buffer[sizeof(struct queued_input) + ENTRY_BYTES_MAX];
	struct writer encoded = writer_of(buffer + sizeof(struct queued_input), ENTRY_BYTES_MAX);
	entry_write(&encoded, entry);
	struct queued_input head = {frame, (uint32_t)writer_size(&encoded)};
	memcpy(buffer, &head, sizeof head);

	struct byte_queue *queue = &engine->details[seat - engine->seats].queue;
	size_t size = sizeof head + head.size;
	if (queue->size + size > INPUT_QUEUE_BYTES_MAX ||
	    !byte_queue_push(queue, &engine->cells, buffer, size))
		return false;
	seat->flags |= SEAT_QUEUED;
	return true;
}

static void log_queued(struct room *room, struct seat *seat, struct frame_writer *frame)
{
	struct cell_pool *cells = &room->engine->cells;
	struct byte_queue *queue = &seat_detail(room, seat)->queue;
	for (size_t share = room->frame_share; queue->size;) {
		struct queued_input head;
		byte_queue_peek(queue, cells, &head, sizeof head);
		if (head.frame > room->head.frame || head.size > share)
			return;
		share -= head.size;
		frame_make_room(frame, head.size);
		byte_queue_drop(queue, cells, sizeof head);
		byte_queue_peek(queue, cells, frame->record.at, head.size);
		byte_queue_drop(queue, cells, head.size);
		frame->record.at += head.size;
	}
	seat->flags &= ~SEAT_QUEUED;
}

void input_queue_log(struct room *room, struct frame_writer *frame)
{
	for_each_actor (seat, room) {
		/* A copy of fixed size needs no branch; the next entry overwrites its excess. */
		if (__builtin_expect(writer_left(&frame->record) >= STAGE_BYTES, 1)) {
			memcpy(frame->record.at, seat->stage, STAGE_BYTES);
			frame->record.at += seat->staged;
		} else {
			frame_add_encoded(frame, (struct bytes){seat->stage, seat->staged});
		}
		seat->staged = 0;
		if (__builtin_expect(seat->flags & SEAT_QUEUED, 0))
			log_queued(room, seat, frame);
		input_queue_add_credit(room, seat);
	}
}

uint16_t input_queue_next_to_log(const struct room *room, const struct seat *seat)
{
	uint8_t queued[sizeof(struct queued_input) + ENTRY_BYTES_MAX];
	struct reader waiting = reader_of(seat->stage, seat->staged);
	if (!seat->staged && seat->flags & SEAT_QUEUED) {
		const struct byte_queue *queue = &seat_detail(room, seat)->queue;
		size_t size = min(queue->size, sizeof queued);
		byte_queue_peek(queue, &room->engine->cells, queued, size);
		waiting = reader_of(queued, size);
		read_bytes(&waiting, sizeof(struct queued_input));
	}
	struct entry first;
	return entry_read(&waiting, &first) ? first.sequence : seat->next_input;
}

void input_queue_describe(const struct room *room, const struct seat *seat, struct writer *waiting)
{
	uint32_t frame = room->head.frame;
	struct reader stage = reader_of(seat->stage, seat->staged);
	for (struct entry entry; entry_read(&stage, &entry);) {
		write_u32(waiting, frame);
		entry_write(waiting, &entry);
	}
	if (!(seat->flags & SEAT_QUEUED))
		return;
	uint8_t copy[INPUT_QUEUE_BYTES_MAX];
	const struct byte_queue *queue = &seat_detail(room, seat)->queue;
	byte_queue_peek(queue, &room->engine->cells, copy, queue->size);
	for (struct reader queued = reader_of(copy, queue->size); reader_left(&queued);) {
		struct queued_input head;
		read_into(&queued, &head, sizeof head);
		frame = (uint32_t)max(frame, head.frame);
		write_u32(waiting, frame);
		write_bytes(waiting, read_bytes(&queued, head.size).data, head.size);
	}
}

void input_queue_discard(struct room *room, struct seat *seat)
{
	struct byte_queue *queue = &seat_detail(room, seat)->queue;
	byte_queue_drop(queue, &room->engine->cells, queue->size);
	seat->flags &= ~SEAT_QUEUED;
	seat->staged = 0;
}
