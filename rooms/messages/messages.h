/* Messages between a room's seats, on three channels. */
#pragma once

#include "rooms/room/seat.h"

void messages_free(struct room *room);

/* Housekeeping. Returns when it next needs a turn. */
uint64_t messages_poll(struct room *room);

/* Whether a reliable message waits for the seat, or is coming in and may be for it. */
bool messages_are_pending(const struct room *room, const struct seat *seat);

/* A MAIL part's body. */
void messages_take(struct room *room, struct seat *seat, struct reader *body, bool newest);

/* A REPORT_PLAYER item's body. False leaves it unacknowledged, so that it comes again. */
bool messages_take_player_report(struct room *room, struct seat *seat, struct reader *body);

/* Before the WELCOME. */
void messages_note_connection(struct room *room, struct seat *seat);

/* While a room is restored: its log says that the seat joined after the checkpoint. */
void messages_note_past_join(struct room *room, const struct seat *seat);

/* The holder has left for good. */
void messages_note_departure(struct room *room, struct seat *seat);

/* Checkpoint parts, after the seats'. Only a `handover` can be sure to be the room's last. */
void messages_save(const struct room *room, struct writer *body, bool handover);

/* Takes any part of a checkpoint. False if it is one of these, and bad. */
bool messages_load(struct room *room, struct part *part);
