/* The client: making one, what it sends to a match, and how its connection stands. */
#ifndef TICKRELAY_CLIENT_H
#define TICKRELAY_CLIENT_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tickrelay_client tickrelay_client;

/* A line for people, which lasts for the call. It has no secret. Do not call the client from it. */
typedef void (*tickrelay_log_function)(void *context, const char *line);

typedef struct tickrelay_options {
	size_t size;
	/*
	 * Without `resume`, the client starts from the newest snapshot, or from frame 0 if there is
	 * none. With it, the first frame is `from_frame`, or a snapshot if that frame is gone.
	 */
	bool resume;
	uint32_t from_frame;
	/* Holds live frames back this long and releases them evenly. 0 hands them over at once. */
	uint32_t playout_ms;
	/* How long the first join may take; 0 means 10 seconds. */
	uint32_t join_timeout_ms;
	/* With `resume`: that of the event before `from_frame`, without which a fork is missed. */
	uint64_t from_fingerprint;
	/*
	 * The game loads after joining a lockstep room. It gets ROSTER events, and no frame until
	 * tickrelay_ready(). The match's start waits for that, up to the room's `load_timeout_ms`.
	 */
	bool manual_ready;
	/* Told of joins, stalls, changes of carrier and the end. The library itself prints nothing.
	 */
	tickrelay_log_function log;
	void *log_context;
	/* In a state room, give a TICK event for each tick. */
	bool tick_events;
	/*
	 * In a room with `direct`, find direct paths to the other players who ask for them. They
	 * learn this player's address.
	 */
	bool direct;
} tickrelay_options;

/* `options` may be NULL. Neither it nor the ticket is kept. A failure sets `client` to NULL. */
TICKRELAY_API tickrelay_status tickrelay_new(tickrelay_client **client, const char *ticket,
					     const tickrelay_options *options);

/* Says nothing to the relay, so the seat can be resumed. See tickrelay_leave(). */
TICKRELAY_API void tickrelay_free(tickrelay_client *client);

/* The game has loaded. See `manual_ready`. */
TICKRELAY_API void tickrelay_ready(tickrelay_client *client);

/* Queues an input for the first frame that it can make. It appears once, in order. */
TICKRELAY_API tickrelay_status tickrelay_send_input(tickrelay_client *client, const void *input,
						    size_t size);

/* The same, for `frame` and no earlier one. See `input_frame` in tickrelay_info. */
TICKRELAY_API tickrelay_status tickrelay_send_input_at(tickrelay_client *client, uint32_t frame,
						       const void *input, size_t size);

/* Inputs normally leave once a tick, just in time for the seal. This sends at the next pump. */
TICKRELAY_API void tickrelay_flush(tickrelay_client *client);

/* The game's state after `frame`. Call it for every frame: those not wanted cost nothing. */
TICKRELAY_API tickrelay_status tickrelay_report_hash(tickrelay_client *client, uint32_t frame,
						     uint64_t hash);

/* The state after `frame`, which is copied. Clients that agree must give identical bytes. */
TICKRELAY_API tickrelay_status tickrelay_offer_snapshot(tickrelay_client *client, uint32_t frame,
							const void *state, size_t size);

/* Whatever explains the desync at `frame`. It is copied, and stored beside the replay. */
TICKRELAY_API tickrelay_status tickrelay_send_log(tickrelay_client *client, uint32_t frame,
						  const void *log, size_t size);

/* The outcome as this client sees it, for the closing event; up to a second after END. */
TICKRELAY_API tickrelay_status tickrelay_report_result(tickrelay_client *client, const void *result,
						       size_t size);

/* Drops undelivered frames and starts again from the newest snapshot, or from frame 0. */
TICKRELAY_API void tickrelay_reload(tickrelay_client *client);

/* Gives the seat up once all that is queued has arrived, or after 5 s. Pump until CLOSED. */
TICKRELAY_API void tickrelay_leave(tickrelay_client *client);

typedef enum tickrelay_state {
	TICKRELAY_JOINING,
	TICKRELAY_CATCHING_UP,
	TICKRELAY_LIVE, /* within 0.5 s of the relay, and not a second behind since */
	TICKRELAY_RECONNECTING,
	TICKRELAY_CLOSED
} tickrelay_state;

typedef struct tickrelay_info {
	size_t size;
	tickrelay_state state;
	const char *room, *player; /* they last as long as the client */
	uint16_t seat;
	/* The rest is known once joined. */
	tickrelay_role role;
	uint32_t tick_hz;
	uint32_t next_frame;  /* the next that the game will be given */
	uint32_t relay_frame; /* the next that the relay will seal, as last heard */
	float progress;       /* of the game's catching up, from 0; 1 when LIVE */
	uint32_t rtt_us, jitter_us;
	float loss_up, loss_down; /* recent, from 0 to 1 */
	uint64_t next_seal_us;    /* on the client's clock */
	uint32_t input_frame;     /* the first frame that an input queued now can make */
	uint32_t input_delay;     /* frames to add to the game's newest to be safely on time */
	uint32_t inputs_queued;   /* not yet acknowledged */
	uint32_t reconnects;
	uint64_t datagrams_sent, datagrams_received, bytes_sent, bytes_received;
	uint32_t epoch; /* 1, and higher each time that the room has moved to another relay */
	bool state_room;
	uint16_t host; /* as of the last HOST event */
	uint32_t tick; /* of a state room, as last heard */
	/* Silences that lasted 100 ms longer than the relay's pace explains, and that time in all.
	 */
	uint64_t stalls, stalled_us;
} tickrelay_info;

TICKRELAY_API void tickrelay_get_info(const tickrelay_client *client, tickrelay_info *info);

/* The round trip of the direct path to a seat, or 0 while the relay is the only or the faster way.
 */
TICKRELAY_API uint32_t tickrelay_direct_rtt_us(const tickrelay_client *client, uint16_t seat);

#ifdef __cplusplus
}
#endif

#endif
