/* What the engine tells control. Each that returns false could not tell it now. */
#pragma once

#include "protocol/entry.h"
#include "rooms/room/room.h"

/* Any message: more may be added to the writer, with no other report in between. */
struct writer report_begin(struct engine *engine, enum ipc_type type, uint32_t request,
			   struct bytes body);
bool report_send(struct engine *engine, struct writer *head, struct bytes tail);

/* While they are, what comes in bulk and can be sent later must wait. */
bool reports_are_backed_up(const struct engine *engine);

void report_error(struct engine *engine, enum engine_error error, uint32_t request);

/* STARTED names the players who have not come; the other room events name nobody. */
bool report_event(struct room *room, struct ipc_event event, const uint16_t *seats,
		  struct bytes text);
void report_room_event(struct room *room, enum event_kind kind);
void report_seat_event(struct room *room, enum event_kind kind, const struct seat *seat);
void report_desync(struct room *room, const struct entry *desync_entry);
bool report_result(const struct room *room, const struct result_holder *holder);
bool report_desync_log(const struct room *room, const struct seat *seat, const struct piece *piece);
