/* Accepting a seat's inputs: each once, in order, within a budget. Late ones are handled here. */
#include "rooms/rx/internal.h"

#include "rooms/lockstep/hold.h"
#include "rooms/lockstep/input_queue.h"
#include "rooms/lockstep/previews.h"
#include "rooms/room/engine_state.h"
#include "rooms/state/state_room.h"

static inline bool take_for_next_frame(struct engine *engine, struct seat *seat, struct bytes input)
{
	size_t size = input_entry_bytes(input.size);
	if (__builtin_expect(seat->flags & SEAT_QUEUED || seat->staged + size > STAGE_BYTES, 0))
		return input_queue_push(engine, seat, 0,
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
		       input_queue_push(engine, seat, frame, &entry);

	bool late = frame < room->head.frame, taken;
	if (late && room->settings.late == LATE_DROP) {
		entry.kind = ENTRY_INPUT_DROPPED;
		taken = input_queue_push(engine, seat, 0, &entry);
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
	/* A state room gives no credit. Its seat numbers may not fit an entry's kind. */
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
		hold_release_seat(&engine->rooms[seat->room], seat);
	if (__builtin_expect(seat->has_previews, 0))
		previews_send(&engine->rooms[seat->room], seat);
}
