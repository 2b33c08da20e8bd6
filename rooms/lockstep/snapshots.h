/*
 * Snapshots of the game's state. The relay runs no game code, so it asks every actor for the digest
 * of the state after one frame, has one who agrees with the vote upload it, and checks the bytes.
 */
#pragma once

#include "rooms/room/frame_writer.h"

size_t snapshots_bytes(const struct room_settings *settings, unsigned actors);
void snapshots_init(struct room *room, void *memory);

/* NULL if there is none. */
const struct snapshot *snapshots_newest(const struct room *room);

/* Whether the room has none, and is asking its players for one. */
bool snapshots_first_is_coming(const struct room *room);

/* Takes the next snapshot as soon as it can. */
void snapshots_expedite(struct room *room);

/* Moves the current round on. Returns when to call again. */
uint64_t snapshots_poll(struct room *room);

void snapshots_log(struct room *room, struct frame_writer *frame, unsigned pending);
void snapshots_note_vote(struct room *room, const struct seat *seat, struct reader *report);

/* Fills in the receipt if the piece is wanted. */
void snapshots_take_piece(struct room *room, const struct seat *seat, const struct piece *piece,
			  struct receipt *receipt);
