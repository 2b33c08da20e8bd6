#include "rooms/rx/inputs.h"

#include "rooms/room/engine_state.h"
#include "rooms/state/state_room.h"

enum {
	QUEUE_BYTES_MAX = 8192,
	/* The rest of a frame is left for the roster, which can be large in frame 0. */
	FRAME_INPUT_BYTES_MAX = 320 * 1024,
};

/* Stands before each entry in a seat's queue. */
struct queued_input {
	uint32_t frame;
	uint32_t size;
};

void inputs_set_budgets(struct room *room)
{
	uint32_t rate = room->is_state_room ? 0 : room->settings.input_bytes_per_s;
	room->credit_per_tick = (uint32_t)divide_up(rate, room->tick_hz);
	room->credit_limit = (uint32_t)max(room->credit_per_tick, min(rate, QUEUE_BYTES_MAX));
	room->frame_share =
		(uint16_t)min(FRAME_INPUT_BYTES_MAX / room_actor_capacity(room), QUEUE_BYTES_MAX);
}

static bool enqueue(struct engine *engine, struct seat *seat, uint32_t frame,
		    const struct entry *entry)
{
	uint8_t buffer[sizeof(struct queued_input) + ENTRY_BYTES_MAX];
	struct writer encoded = writer_of(buffer + sizeof(struct queued_input), ENTRY_BYTES_MAX);
	entry_write(&encoded, entry);
	struct queued_input head = {frame, (uint32_t)writer_size(&encoded)};
	memcpy(buffer, &head, sizeof head);

	struct byte_queue *queue = &engine->details[seat - engine->seats].queue;
	size_t size = sizeof head + head.size;
	if (queue->size + size > QUEUE_BYTES_MAX ||
	    !byte_queue_push(queue, &engine->cells, buffer, size))
		return false;
	seat->flags |= SEAT_QUEUED;
	return true;
}

static inline bool take_for_next_frame(struct engine *engine, struct seat *seat, struct bytes input)
{
	size_t size = input_entry_bytes(input.size);
	if (__builtin_expect(seat->flags & SEAT_QUEUED || seat->staged + size > STAGE_BYTES, 0))
		return enqueue(engine, seat, 0,
			       &(struct entry){ENTRY_INPUT, seat->number, seat->next_input,
					       .data = input});
	struct writer stage = writer_of(seat->stage + seat->staged, size);
	input_entry_write(&stage, seat->number, seat->next_input, input);
	seat->staged += size;
	return true;
}

static bool take_for_frame(struct engine *engine, struct seat *seat, uint32_t frame,
			   struct bytes input)
{
	const struct room *room = &engine->rooms[seat->room];
	struct entry entry = {ENTRY_INPUT, seat->number, seat->next_input, .data = input};
	if (frame > room->head.frame)
		return frame - room->head.frame <= INPUT_LEAD_FRAMES_MAX &&
		       enqueue(engine, seat, frame, &entry);

	bool late = frame < room->head.frame, taken;
	if (late && room->settings.late == LATE_DROP) {
		entry.kind = ENTRY_INPUT_DROPPED;
		taken = enqueue(engine, seat, 0, &entry);
	} else {
		taken = take_for_next_frame(engine, seat, input);
	}
	engine->counters->inputs_late += late && taken;
	return taken;
}

/* By value: an address that escaped would keep the item of every lockstep input in memory. */
static bool take_edit(struct room *room, struct seat *seat, struct part item)
{
	if (!room->state_room) {
		engine_drop(room->engine, DROP_MALFORMED);
		return false;
	}
	bool taken = state_room_take_edit(room, seat, &item);
	seat->next_input += taken;
	return taken;
}

static inline bool take(struct engine *engine, struct seat *seat, struct part *item)
{
	if (__builtin_expect(item->kind > INPUT_AT_FRAME, 0))
		return take_edit(&engine->rooms[seat->room], seat, *item);
	uint32_t frame = item->kind == INPUT_AT_FRAME ? read_u32(&item->body) : 0;
	struct bytes input = read_rest(&item->body);
	if (item->body.failed || input.size > INPUT_BYTES_MAX) {
		engine_drop(engine, DROP_MALFORMED);
		return false;
	}
	size_t cost = input_entry_bytes(input.size);
	if (cost > seat->credit ||
	    !(item->kind == INPUT_NEXT ? take_for_next_frame(engine, seat, input)
				       : take_for_frame(engine, seat, frame, input))) {
		engine->counters->inputs_deferred++;
		return false;
	}
	seat->credit -= cost;
	seat->next_input++;
	engine->counters->inputs++;
	return true;
}

void inputs_receive(struct engine *engine, struct seat *seat, struct bytes part)
{
	struct reader body = reader_of(part.data, part.size);
	int known = distance16(seat->next_input, read_u16(&body));
	if (known < 0 || seat->flags & SEAT_SPECTATING)
		return;
	for (struct part item; read_part(&body, &item);)
		if (known-- <= 0 && !take(engine, seat, &item))
			break;
	if (body.failed)
		engine_drop(engine, DROP_MALFORMED);
	if (__builtin_expect(seat->flags & SEAT_AWAITED, 0) && seat_has_inputs(seat))
		inputs_stop_awaiting(&engine->rooms[seat->room], seat);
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

static inline void add_credit(const struct room *room, struct seat *seat)
{
	seat->credit = (uint32_t)min(seat->credit + room->credit_per_tick, room->credit_limit);
}

void inputs_log(struct room *room, struct frame_writer *frame)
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
		add_credit(room, seat);
	}
}

uint16_t inputs_next_to_log(const struct room *room, const struct seat *seat)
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

void inputs_discard(struct room *room, struct seat *seat)
{
	struct byte_queue *queue = &seat_detail(room, seat)->queue;
	byte_queue_drop(queue, &room->engine->cells, queue->size);
	seat->flags &= ~SEAT_QUEUED;
	seat->staged = 0;
}

/*
 * An input for a later frame counts too: it shows that the player has none for this one. A player
 * who drops out while the frame is held is given the rest of `wait_ms` to come back.
 */
static bool is_missing(const struct room *room, const struct seat *seat)
{
	bool on_its_way = seat->state == SEAT_CONNECTED && !(seat->flags & SEAT_KEYED);
	return (seat_is_playing(seat) || on_its_way || seat->flags & SEAT_AWAITED) &&
	       !seat_has_inputs(seat) && seat_detail(room, seat)->role == ROLE_PLAYER;
}

bool inputs_hold_frame(struct room *room)
{
	uint64_t now_us = room->engine->now_us;
	if (!room->holding)
		room->hold_until_us = now_us + (uint64_t)room->settings.wait_ms * US_PER_MS;
	bool may_hold = room->head.frame > 0 && now_us < room->hold_until_us &&
			!(room->pending & (PENDING_PAUSED | PENDING_RESUMED | PENDING_END));

	room->holding = false;
	for_each_actor (seat, room) {
		bool missing = may_hold && is_missing(room, seat);
		seat->flags &= ~SEAT_AWAITED;
		if (missing) {
			seat->flags |= SEAT_AWAITED;
			room->holding = true;
			/* Its input may be waiting for credit, which otherwise comes with frames.
			 */
			add_credit(room, seat);
		}
	}
	if (room->holding)
		room->tick_at_us = min(room->tick_at_us, room->hold_until_us);
	return room->holding;
}

void inputs_stop_awaiting(struct room *room, struct seat *seat)
{
	if (!(seat->flags & SEAT_AWAITED))
		return;
	seat->flags &= ~SEAT_AWAITED;
	for_each_actor (other, room)
		if (other->flags & SEAT_AWAITED)
			return;
	room->tick_at_us = room->engine->now_us;
	room_schedule(room);
}
