#include "rooms/room/history_window.h"

#include "rooms/room/engine_state.h"
#include "rooms/room/reports.h"

enum {
	/* For all that a seat may be sent beyond a gap, in the smallest of records. */
	WINDOW_PAGES = 512,
	READ_AHEAD_BYTES = 128 * 1024,
	ASK_AGAIN_US = 500 * US_PER_MS,
	JOIN_WAIT_US = 3 * US_PER_S,
};

/* A window's pages are sent by copy. */
static const struct engine_host NO_CHUNKS;

static size_t window_bytes(void)
{
	return sizeof(struct history_window) + page_table_bytes(WINDOW_PAGES);
}

void window_close(struct room *room, struct history_window **window)
{
	if (!*window)
		return;
	tx_flush(room->engine);
	if ((*window)->log.table)
		log_free(&(*window)->log);
	scratch_free(room->engine, *window, window_bytes());
	*window = NULL;
}

static void ask(struct room *room, const struct seat *seat, struct history_window *window)
{
	struct engine *engine = room->engine;
	bool is_first = window->state == WINDOW_EMPTY;
	if (engine->now_us < window->ask_at_us)
		return;
	struct ipc_history_read request = {
		.unit = is_first ? HISTORY_BY_FRAME : HISTORY_BY_RECORD,
		.position = is_first ? window->frame : window->log.end_record,
		.end_record = room->log.oldest_record,
		.seat = seat->number,
		.window = window->id,
	};
	memcpy(request.instance, room->identity.instance, INSTANCE_BYTES);
	struct writer writer = report_begin(engine, IPC_READ_HISTORY, 0, BYTES_OF(request));
	report_send(engine, &writer, (struct bytes){0});
	window->ask_at_us = engine->now_us + ASK_AGAIN_US;
}

struct history_window *window_open_for_join(struct room *room, struct seat *seat, uint32_t frame)
{
	struct engine *engine = room->engine;
	struct history_window **slot = &seat_detail(room, seat)->join_window;
	if (*slot && (*slot)->frame != frame)
		window_close(room, slot);
	if (!*slot && (*slot = scratch_alloc(engine, window_bytes())))
		**slot = (struct history_window){.id = ++engine->windows_opened, .frame = frame};
	struct history_window *window = *slot;
	if (!window)
		return NULL;
	window->expires_us = engine->now_us + JOIN_WAIT_US;
	room_wake_by(room, window->expires_us);
	if (window->state == WINDOW_EMPTY)
		ask(room, seat, window);
	return window;
}

void window_slide(struct room *room, struct seat *seat)
{
	struct history_window *window = seat_detail(room, seat)->window;
	struct log *log = &window->log;
	tx_flush(room->engine);
	/* The record before tells whether the next has a new key. */
	uint32_t first = seat->acked - (seat->acked > 0);
	log_trim(log, (struct retention){first, first});
	if (window->state == WINDOW_OPEN && log->end_record < room->log.oldest_record &&
	    log_bytes_between(log, (uint32_t)min(seat->sent, log->end_record), log->end_record) <
		    READ_AHEAD_BYTES)
		ask(room, seat, window);
}

/* A damaged file can give a block that stops short, whose last digest would read as a fork. */
static bool reaches_frame(const struct log *log, uint32_t frame)
{
	if (log->oldest_record == log->end_record)
		return false;
	struct record last = log_record(log, log->end_record - 1);
	return last.frame + last.ends_frame >= frame;
}

/* Without the memory for all of the block, the window stays empty and asks again. */
static void take_first_block(struct room *room, struct history_window *window,
			     const struct history_block *block)
{
	struct page_table *table = (struct page_table *)(window + 1);
	*table = (struct page_table){.pool = &room->engine->history};
	if (!table->pool->extents.free)
		return;
	log_open(&window->log, &NO_CHUNKS, table, WINDOW_PAGES);
	log_start_at(&window->log, block);
	if (log_append_block(&window->log, &NO_CHUNKS, block, WHEN_FULL_STOP)) {
		window->state =
			reaches_frame(&window->log, window->frame) ? WINDOW_OPEN : WINDOW_FAILED;
		window->ask_at_us = 0;
	} else {
		log_free(&window->log);
		window->log = (struct log){0};
	}
}

static void take_next_block(struct history_window *window, const struct history_block *block)
{
	struct log *log = &window->log;
	uint32_t end_before = log->end_record;
	if (block->first_record > end_before)
		window->state = WINDOW_FAILED;
	else if (log_append_block(log, &NO_CHUNKS, block, WHEN_FULL_STOP) &&
		 log->end_record > end_before)
		window->ask_at_us = 0;
}

void window_take_block(struct room *room, const struct ipc_history_read *request,
		       const struct history_block *block)
{
	if (request->seat >= room->seat_count || room->state >= ROOM_CLOSED)
		return;
	struct seat_detail *detail = &room->details[request->seat];
	struct history_window *window = detail->window;
	if (!window || window->id != request->window)
		window = detail->join_window;
	if (!window || window->id != request->window || window->state == WINDOW_FAILED)
		return;

	if (!block)
		window->state = WINDOW_FAILED;
	else if (window->state == WINDOW_OPEN)
		take_next_block(window, block);
	else
		take_first_block(room, window, block);
	room_wake_by(room, room->engine->now_us);
}

uint32_t seat_log_limit(const struct room *room, const struct seat *seat, const struct log *log)
{
	const struct horizon *horizon = seat_horizon(room, seat);
	if (log == &room->log)
		return horizon->record;
	/* A delayed spectator's horizon may be older than memory. Only its frame is exact then. */
	uint32_t end =
		horizon == &room->head ? log->end_record : log_find_frame(log, horizon->frame);
	return (uint32_t)min(end, horizon->record);
}
