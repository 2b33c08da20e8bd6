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

void roster_init(struct room *room, uint8_t *memory, size_t capacity, size_t first_bytes);

/* Draws the room's seed. */
void roster_start(struct room *room, struct bytes metadata);

void roster_free(struct room *room);

/* For a room that comes from another node: its START entry. */
void roster_append(struct room *room, const struct entry *entry);

/* For a SEAT entry that is to take the place of the seat's. False if the roster cannot grow. */
bool roster_make_space(struct room *room, const struct seat *seat, const struct entry *entry);
void roster_remove(struct room *room, const struct seat *seat);
void roster_add(struct room *room, struct seat *seat, const struct entry *entry);

struct seat *roster_find(struct room *room, const char *name);

/* The seat's entry, or for NULL the START entry. */
struct bytes roster_entry(const struct room *room, const struct seat *seat);

struct bytes roster_metadata(const struct room *room);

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
