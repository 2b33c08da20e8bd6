/*
 * A part of a room's log that only the disk still has, read back for one seat. It is a log of its
 * own, which grows ahead of what the seat is sent and is trimmed behind what it has acknowledged.
 */
#pragma once

#include "rooms/room/room.h"

enum window_state { WINDOW_EMPTY, WINDOW_OPEN, WINDOW_FAILED };

struct history_window {
	enum window_state state;
	uint32_t id;
	uint32_t frame; /* that it was opened at */
	uint64_t ask_at_us;
	uint64_t expires_us; /* while it waits for the join's next try */
	struct log log;      /* zeroed until the first block has come */
};

/* Gives the seat's window for a join at that frame, and asks for its start. NULL without memory. */
struct history_window *window_open_for_join(struct room *room, struct seat *seat, uint32_t frame);

/* Takes a NULL too. */
void window_close(struct room *room, struct history_window **window);

/* Of the seat's connection: drops what the seat has, and asks for what it will need next. */
void window_slide(struct room *room, struct seat *seat);

/* Control's answer. `block` is NULL if the disk lacks those records. */
void window_take_block(struct room *room, const struct ipc_history_read *request,
		       const struct history_block *block);

/* The log in which the seat can be sent that record or its anchor, or NULL. */
static inline const struct log *seat_log(const struct room *room, const struct seat *seat,
					 uint32_t record)
{
	if (record >= room->log.oldest_record)
		return &room->log;
	const struct history_window *window = seat_detail(room, seat)->window;
	return window && log_has(&window->log, record) ? &window->log : NULL;
}

/* The record before which the seat may be sent that log's records. */
uint32_t seat_log_limit(const struct room *room, const struct seat *seat, const struct log *log);
