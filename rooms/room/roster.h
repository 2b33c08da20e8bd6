/* Who sits where. The roster is the room's START and SEAT entries, packed, ready for the log. */
#pragma once

#include "protocol/entry.h"
#include "rooms/room/room.h"

struct frame_writer;

/* A seat's JOINED and AWAY entries. */
enum { ROSTER_PRESENCE_BYTES_MAX = 8 };

/* The most that the roster needs for a START or SEAT entry with this much name and metadata. */
static inline size_t roster_entry_bytes(size_t text_size)
{
	return 3 + SEED_BYTES + 2 + text_size;
}

/* Draws the room's seed. */
void roster_start(struct room *room, struct bytes metadata);

void roster_free(struct room *room);

/* For a room's first seats. Control has seen to it that their names differ. */
enum engine_error roster_enroll(struct room *room, const struct seat_request *request,
				struct bytes metadata);

/* As ipc_seat says. Unless it refuses, `*seat` is the one that the name now holds. */
enum engine_error roster_admit(struct room *room, const struct seat_request *request,
			       struct bytes metadata, uint16_t replaces, struct seat **seat);

/* For a room that comes from another node: its START entry, then each holder's SEAT entry. */
void roster_append(struct room *room, const struct entry *entry);
struct seat *roster_restore(struct room *room, const struct entry *entry);

/* The seat's entry, or for NULL the START entry. */
struct bytes roster_entry(const struct room *room, const struct seat *seat);

/* Of a seat that is not free. */
void roster_name(const struct room *room, const struct seat *seat, char name[NAME_BYTES_MAX + 1]);

/* Bring the log up to date: arrivals stand before a frame's inputs, and departures after them. */
void roster_log_arrivals(struct room *room, struct frame_writer *frame);
void roster_log_departures(struct room *room, struct frame_writer *frame);

/*
 * The entries that describe the room as its log does now, for those who start from a snapshot.
 * Between frames, a holder who has just been replaced is left out.
 */
void roster_describe(const struct room *room, struct writer *entries);
