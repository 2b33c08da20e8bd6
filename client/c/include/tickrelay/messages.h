/* Messages, in any room. They are not in frames or replays, so keep them out of a simulation. */
#ifndef TICKRELAY_MESSAGES_H
#define TICKRELAY_MESSAGES_H

#include "client.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Channels never wait for each other. */
typedef enum tickrelay_channel {
	TICKRELAY_ORDERED,   /* once each, in the order in which their sender sent them */
	TICKRELAY_UNORDERED, /* once each, as soon as they are whole */
	TICKRELAY_LATEST     /* may be lost; never after a newer one of the same sender and kind */
} tickrelay_channel;

typedef enum tickrelay_audience {
	TICKRELAY_TO_EVERYONE, /* but the sender */
	TICKRELAY_TO_SEATS,
	TICKRELAY_TO_HOST,
	TICKRELAY_TO_AUTHORITY,
	TICKRELAY_TO_NEARBY /* those who see the sender's avatar */
} tickrelay_audience;

typedef struct tickrelay_message {
	size_t size;
	tickrelay_channel channel;
	tickrelay_audience to;
	const uint16_t *seats; /* for TICKRELAY_TO_SEATS */
	size_t seat_count;
	uint8_t kind;         /* the game's own */
	bool at_once;         /* otherwise it travels with the next tick */
	tickrelay_bytes data; /* up to TICKRELAY_MESSAGE_MAX, or TICKRELAY_LATEST_MAX */
} tickrelay_message;

/* The message is copied. */
TICKRELAY_API tickrelay_status tickrelay_send_message(tickrelay_client *client,
						      const tickrelay_message *message);

/* For an authority: passes a held message on to its audience, or throws it away. */
TICKRELAY_API tickrelay_status tickrelay_judge_message(tickrelay_client *client, uint32_t held,
						       bool approved);

/* Becomes an event for the matchmaker, with up to TICKRELAY_RESULT_MAX bytes. It kicks nobody. */
TICKRELAY_API tickrelay_status tickrelay_report_player(tickrelay_client *client, uint16_t seat,
						       const void *text, size_t size);

#ifdef __cplusplus
}
#endif

#endif
