/*
 * libtickrelay: a game's connection to a tickrelay room.
 *
 *	tickrelay_client *client;
 *	tickrelay_socket *socket;
 *	tickrelay_new(&client, ticket, NULL);
 *	tickrelay_socket_open(&socket, client);
 *	for (;;) {
 *		tickrelay_send_input(client, &input, sizeof input);
 *		tickrelay_socket_pump(socket);
 *		tickrelay_event event = TICKRELAY_INIT(tickrelay_event);
 *		while (tickrelay_next_event(client, &event))
 *			if (event.type == TICKRELAY_EVENT_FRAME)
 *				simulate(&event.frame);
 *	}
 *
 * The client does no I/O and reads no clock; tickrelay_socket does both for it, or the game can use
 * its own transport. Nothing blocks or starts a thread. Use a client from one thread at a time.
 *
 * Structs that begin with `size` grow only at the end: start them with TICKRELAY_INIT.
 */
#ifndef TICKRELAY_H
#define TICKRELAY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#define TICKRELAY_INIT(type) \
	{ \
		sizeof(type) \
	}
#else
#define TICKRELAY_INIT(type) \
	{ \
		.size = sizeof(type) \
	}
#endif

#if defined(__GNUC__)
#define TICKRELAY_API __attribute__((visibility("default")))
#else
#define TICKRELAY_API
#endif

#define TICKRELAY_DATAGRAM_MAX 1200
#define TICKRELAY_INPUT_MAX 1024
#define TICKRELAY_RESULT_MAX 256
#define TICKRELAY_LOG_MAX (256 * 1024)
#define TICKRELAY_SEED_BYTES 16

typedef enum tickrelay_status {
	TICKRELAY_OK,
	TICKRELAY_FULL, /* the queue is full and nothing was taken: try again after a pump */
	TICKRELAY_TOO_LARGE,
	TICKRELAY_TOO_FAR_AHEAD,
	TICKRELAY_NOT_JOINED,  /* not yet, or no longer */
	TICKRELAY_NOT_ALLOWED, /* by the seat's role or the room's settings */
	TICKRELAY_BAD_TICKET,
	TICKRELAY_TOO_NEW, /* a ticket or replay from a later release */
	TICKRELAY_BAD_REPLAY,
	TICKRELAY_NO_MEMORY,
	TICKRELAY_SYSTEM_ERROR /* see errno */
} tickrelay_status;

typedef enum tickrelay_role {
	TICKRELAY_PLAYER,
	TICKRELAY_SPECTATOR,
	TICKRELAY_AUTHORITY
} tickrelay_role;

/* Why a seat was given up, a connection closed or a room ended. */
typedef enum tickrelay_reason {
	TICKRELAY_REASON_NONE,
	TICKRELAY_REASON_QUIT,
	TICKRELAY_REASON_TIMED_OUT,
	TICKRELAY_REASON_KICKED,
	TICKRELAY_REASON_REPLACED,
	TICKRELAY_REASON_TICKET_EXPIRED,
	TICKRELAY_REASON_TICKET_REVOKED,
	TICKRELAY_REASON_NO_SUCH_ROOM,
	TICKRELAY_REASON_HISTORY_GONE,
	TICKRELAY_REASON_NO_SUCH_FRAME,
	TICKRELAY_REASON_CLOSED,
	TICKRELAY_REASON_EVERYONE_LEFT,
	TICKRELAY_REASON_NOBODY_JOINED,
	TICKRELAY_REASON_TIME_LIMIT,
	TICKRELAY_REASON_UNREACHABLE,
	TICKRELAY_REASON_SHUTDOWN
} tickrelay_reason;

TICKRELAY_API const char *tickrelay_status_text(tickrelay_status status);
TICKRELAY_API const char *tickrelay_reason_name(tickrelay_reason reason);

typedef struct tickrelay_bytes {
	const uint8_t *data;
	size_t size;
} tickrelay_bytes;

/* Frames. Every client gets the same entries in the same frames. */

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

/* The client. */

typedef struct tickrelay_client tickrelay_client;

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
	/* With `resume`: that of the event before `from_frame`. Without it a fork goes unnoticed.
	 */
	uint64_t from_fingerprint;
} tickrelay_options;

/* `options` may be NULL. */
TICKRELAY_API tickrelay_status tickrelay_new(tickrelay_client **client, const char *ticket,
					     const tickrelay_options *options);

/* Says nothing to the relay, so the seat can be resumed. See tickrelay_leave(). */
TICKRELAY_API void tickrelay_free(tickrelay_client *client);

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
	TICKRELAY_EVENT_RECONNECTING, /* the relay is silent; inputs are kept */
	TICKRELAY_EVENT_CLOSED,       /* reason; always the last event */
	/*
	 * The relay crashed, and the match went on without frames that this client was given. Throw
	 * the game's state away. `frame.number` comes next: frame 0, or else a SNAPSHOT of the one
	 * before.
	 */
	TICKRELAY_EVENT_FORKED
} tickrelay_event_type;

typedef struct tickrelay_event {
	size_t size;
	tickrelay_event_type type;
	tickrelay_reason reason;
	tickrelay_frame frame;
	tickrelay_bytes data;
	uint64_t
		fingerprint; /* FRAME, SNAPSHOT: of the log so far; save it with the game's state */
} tickrelay_event;

/* False if there is none. What an event points to lasts until the next call of this function. */
TICKRELAY_API bool tickrelay_next_event(tickrelay_client *client, tickrelay_event *event);

/* Queues an input for the first frame that it can make. It appears once, in order. */
TICKRELAY_API tickrelay_status tickrelay_send_input(tickrelay_client *client, const void *input,
						    size_t size);

/* The same, for `frame` and no earlier one. See `input_frame` in tickrelay_info. */
TICKRELAY_API tickrelay_status tickrelay_send_input_at(tickrelay_client *client, uint32_t frame,
						       const void *input, size_t size);

/* Inputs normally leave once a tick, just in time for the seal. This sends them at the next pump.
 */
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

/* Gives the seat up once all that is queued has arrived. Keep pumping until CLOSED. */
TICKRELAY_API void tickrelay_leave(tickrelay_client *client);

typedef enum tickrelay_state {
	TICKRELAY_JOINING,
	TICKRELAY_CATCHING_UP,
	TICKRELAY_LIVE,
	TICKRELAY_RECONNECTING,
	TICKRELAY_CLOSED
} tickrelay_state;

typedef struct tickrelay_info {
	size_t size;
	tickrelay_state state;
	const char *room, *player;
	uint16_t seat;
	/* The rest is known once joined. */
	tickrelay_role role;
	uint32_t tick_hz;
	uint32_t next_frame;  /* the next that the game will be given */
	uint32_t relay_frame; /* the next that the relay will seal, as last heard */
	float progress;       /* of catching up, from 0 to 1 */
	uint32_t rtt_us, jitter_us;
	float loss_up, loss_down; /* recent, from 0 to 1 */
	uint64_t next_seal_us;    /* on the client's clock */
	uint32_t input_frame;     /* the first frame that an input queued now can make */
	uint32_t input_delay;   /* frames to add to the newest one received to be safely on time */
	uint32_t inputs_queued; /* not yet acknowledged */
	uint32_t reconnects;
	uint64_t datagrams_sent, datagrams_received, bytes_sent, bytes_received;
	uint32_t epoch; /* 1, and one more each time that the room has moved to another relay */
} tickrelay_info;

TICKRELAY_API void tickrelay_get_info(const tickrelay_client *client, tickrelay_info *info);

/* For a transport of your own. Times are microseconds on any clock that does not go back. */

typedef struct tickrelay_address {
	uint8_t ip[16]; /* IPv4 is mapped: ::ffff:a.b.c.d */
	uint16_t port;
} tickrelay_address;

TICKRELAY_API void tickrelay_receive(tickrelay_client *client, const void *datagram, size_t size,
				     uint64_t now_us);

/* Runs timers and gives the next datagram's size, or 0. Call it until it gives 0. */
TICKRELAY_API size_t tickrelay_transmit(tickrelay_client *client,
					uint8_t datagram[TICKRELAY_DATAGRAM_MAX],
					tickrelay_address *to, uint64_t now_us);

/* When to transmit, and look for events, if nothing arrives before. */
TICKRELAY_API uint64_t tickrelay_deadline(const tickrelay_client *client);

/* A ticketless ping, to choose a region. The answer to `token` is no larger than the request. */
#define TICKRELAY_PING_BYTES 32
TICKRELAY_API void tickrelay_ping_write(uint8_t datagram[TICKRELAY_PING_BYTES], uint64_t token);
TICKRELAY_API bool tickrelay_pong_read(const void *datagram, size_t size, uint64_t *token);

/* A non-blocking UDP socket and a clock for one client, which must outlive it. */

typedef struct tickrelay_socket tickrelay_socket;

TICKRELAY_API tickrelay_status tickrelay_socket_open(tickrelay_socket **socket,
						     tickrelay_client *client);
TICKRELAY_API void tickrelay_socket_close(tickrelay_socket *socket);

/* Receives what has arrived and sends what is due. Network errors count as loss. */
TICKRELAY_API void tickrelay_socket_pump(tickrelay_socket *socket);

/*
 * To sleep between pumps: wait for this descriptor to be readable, or for the timeout. Ask again
 * after each pump, which replaces a socket that the system has broken.
 */
TICKRELAY_API int tickrelay_socket_descriptor(const tickrelay_socket *socket);
TICKRELAY_API int tickrelay_socket_timeout_ms(const tickrelay_socket *socket);

/* The clock that sockets use. */
TICKRELAY_API uint64_t tickrelay_now_us(void);

/* Playback of a replay file. */

typedef struct tickrelay_replay tickrelay_replay;

typedef struct tickrelay_replay_info {
	size_t size;
	const char *room;
	uint32_t tick_hz;
	/* Of what has been read so far: */
	uint32_t frames_missing;
	bool damaged;  /* reading stopped at a cut or corrupt block */
	bool complete; /* the match's end was reached, with no frame missing */
} tickrelay_replay_info;

TICKRELAY_API tickrelay_status tickrelay_replay_open(tickrelay_replay **replay, const char *path);
TICKRELAY_API void tickrelay_replay_close(tickrelay_replay *replay);

/* False at the end. The frame lasts until the next call. */
TICKRELAY_API bool tickrelay_replay_next(tickrelay_replay *replay, tickrelay_frame *frame);
TICKRELAY_API void tickrelay_replay_get_info(const tickrelay_replay *replay,
					     tickrelay_replay_info *info);

#ifdef __cplusplus
}
#endif

#endif
