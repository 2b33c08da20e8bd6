/* All that a client tells its game, in order. */
#ifndef TICKRELAY_EVENTS_H
#define TICKRELAY_EVENTS_H

#include "entities.h"
#include "frames.h"
#include "messages.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum tickrelay_event_type {
	TICKRELAY_EVENT_JOINED, /* also after RECONNECTING */
	TICKRELAY_EVENT_FRAME,  /* frame */
	/*
	 * Replace the game's state with `data`, which is as it was after `frame.number`. The
	 * frame's entries are the START, SEAT, JOINED and AWAY that describe the room at that
	 * point.
	 */
	TICKRELAY_EVENT_SNAPSHOT,
	/* `frame.number` is held for the seats in `data`, a byte each. */
	TICKRELAY_EVENT_WAITING,
	TICKRELAY_EVENT_RECONNECTING, /* the relay is silent, or the room moves; inputs are kept */
	TICKRELAY_EVENT_CLOSED,       /* reason; always the last event */
	/*
	 * The relay crashed, and the match went on without frames that this client was given. Throw
	 * the game's state away. `frame.number` comes next: frame 0, or else a SNAPSHOT of the one
	 * before.
	 */
	TICKRELAY_EVENT_FORKED,

	/* seat (the sender), channel, kind, data. With `held`, call tickrelay_judge_message(). */
	TICKRELAY_EVENT_MESSAGE,
	/* Reliable messages to or from this client may be missing, as after a relay's crash. */
	TICKRELAY_EVENT_MESSAGES_LOST,

	/* The next eight come in state rooms, and never for this client's own calls. */
	TICKRELAY_EVENT_SCHEMA, /* once: properties can be looked up, and entities spawned */
	TICKRELAY_EVENT_ENTER,  /* entity: it has come into sight, with all its values */
	TICKRELAY_EVENT_CHANGE, /* entity, properties (none for a new owner or flags) */
	TICKRELAY_EVENT_LEAVE,  /* entity, removed (or else only out of sight) */
	TICKRELAY_EVENT_SYNCED, /* all that was in sight at a join or change of host is here */
	/* entity, fault, properties. The entity is back at the relay's values. */
	TICKRELAY_EVENT_REFUSED,
	/* seat, or TICKRELAY_NO_SEAT. A new host is told once it holds all the state. */
	TICKRELAY_EVENT_HOST,
	/* The relay crashed and its successor is empty. The library spawns our entities again. */
	TICKRELAY_EVENT_EMPTIED,

	/* seat, frame.number, data: an input that is not sealed yet. Only its frame confirms it. */
	TICKRELAY_EVENT_PREVIEW,
	/*
	 * With `manual_ready`, until the game is ready and the match has started. The frame's
	 * entries are START, and a SEAT for each who is not gone. `data` has each seat's presence
	 * in a byte.
	 */
	TICKRELAY_EVENT_ROSTER,
	/* With `tick_events`, in a state room: frame.number is the tick. Step the simulation once.
	 */
	TICKRELAY_EVENT_TICK
} tickrelay_event_type;

typedef enum tickrelay_presence {
	TICKRELAY_ABSENT, /* it has not joined yet */
	TICKRELAY_LOADING,
	TICKRELAY_READY,
	TICKRELAY_AWAY,
	TICKRELAY_GONE
} tickrelay_presence;

typedef struct tickrelay_event {
	size_t size;
	tickrelay_event_type type;
	tickrelay_reason reason;
	tickrelay_frame frame;
	tickrelay_bytes data;
	/* FRAME, SNAPSHOT: of the log so far; save it with the game's state. */
	uint64_t fingerprint;
	uint16_t seat;
	uint8_t kind;
	bool removed;
	tickrelay_channel channel;
	uint32_t held;
	uint32_t entity;
	uint32_t properties; /* bit i: property i */
	tickrelay_fault fault;
} tickrelay_event;

/* False if there is none. What an event points to lasts until the next call of this function. */
TICKRELAY_API bool tickrelay_next_event(tickrelay_client *client, tickrelay_event *event);

#ifdef __cplusplus
}
#endif

#endif
