/* Frames. Every client gets the same entries in the same frames. */
#ifndef TICKRELAY_FRAMES_H
#define TICKRELAY_FRAMES_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tickrelay_frame {
	uint32_t number;
	tickrelay_bytes entries; /* encoded: read them with tickrelay_next_entry() */
} tickrelay_frame;

typedef enum tickrelay_entry_type {
	TICKRELAY_ENTRY_INPUT,         /* seat, sequence, data */
	TICKRELAY_ENTRY_START,         /* first in frame 0: seed, data (the room's metadata) */
	TICKRELAY_ENTRY_SEAT,          /* a seat was given out: seat, role, name, data (metadata) */
	TICKRELAY_ENTRY_JOINED,        /* seat: for the first time, or back from away */
	TICKRELAY_ENTRY_AWAY,          /* seat: silent, and may come back */
	TICKRELAY_ENTRY_LEFT,          /* seat, reason: for good */
	TICKRELAY_ENTRY_INPUT_DROPPED, /* seat, sequence: late, in a room that drops late inputs */
	TICKRELAY_ENTRY_PAUSED,        /* no frame follows until one that has RESUMED */
	TICKRELAY_ENTRY_RESUMED,
	TICKRELAY_ENTRY_END, /* reason: this is the last frame */
	/* After simulating this frame, call tickrelay_offer_snapshot(). */
	TICKRELAY_ENTRY_SNAPSHOT_WANTED,
	TICKRELAY_ENTRY_SNAPSHOT_DONOR, /* seat, frame: the library uploads it if that is us */
	TICKRELAY_ENTRY_SNAPSHOT_KEPT,  /* frame: tickrelay_reload() now starts from there */
	/* frame, tie, data (the odd seats, a byte each). Call tickrelay_send_log(). */
	TICKRELAY_ENTRY_DESYNC
} tickrelay_entry_type;

typedef struct tickrelay_entry {
	size_t size;
	tickrelay_entry_type type;
	uint16_t seat;
	uint16_t sequence; /* counts the seat's inputs, and wraps */
	tickrelay_role role;
	tickrelay_reason reason;
	uint32_t frame;
	bool tie;
	tickrelay_bytes seed, name, data;
} tickrelay_entry;

/* Takes the first entry off `frame`. False when none is left. */
TICKRELAY_API bool tickrelay_next_entry(tickrelay_frame *frame, tickrelay_entry *entry);

#ifdef __cplusplus
}
#endif

#endif
