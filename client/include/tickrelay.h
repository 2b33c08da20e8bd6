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
 * Structs that begin with `size` grow only at the end: start them with TICKRELAY_INIT. The other
 * structs never change. Enumerations grow at the end too, so pass over values that you don't know.
 */
#ifndef TICKRELAY_H
#define TICKRELAY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
/* Braces would draw a warning about the fields that they leave out. */
extern "C++" {
template <typename Struct> inline Struct tickrelay_init()
{
	Struct value = Struct();
	value.size = sizeof value;
	return value;
}
}
#define TICKRELAY_INIT(type) tickrelay_init<type>()
extern "C" {
#else
#define TICKRELAY_INIT(type) \
	{ \
		.size = sizeof(type) \
	}
#endif

/* On Windows, define TICKRELAY_STATIC to link the static library. */
#if defined(_WIN32) && defined(TICKRELAY_BUILDING_DLL)
#define TICKRELAY_API __declspec(dllexport)
#elif defined(_WIN32) && !defined(TICKRELAY_STATIC)
#define TICKRELAY_API __declspec(dllimport)
#elif !defined(_WIN32) && defined(__GNUC__)
#define TICKRELAY_API __attribute__((visibility("default")))
#else
#define TICKRELAY_API
#endif

/* 10000 * major + 100 * minor + patch: of this header, and of the library that is running. */
#define TICKRELAY_VERSION_NUMBER 100
TICKRELAY_API uint32_t tickrelay_version(void);

#define TICKRELAY_DATAGRAM_MAX 1200
#define TICKRELAY_INPUT_MAX 1024
#define TICKRELAY_RESULT_MAX 256
#define TICKRELAY_LOG_MAX (256 * 1024)
#define TICKRELAY_SEED_BYTES 16
#define TICKRELAY_MESSAGE_MAX (64 * 1024)
#define TICKRELAY_LATEST_MAX 1024
#define TICKRELAY_NO_SEAT 0xffff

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
	TICKRELAY_SYSTEM_ERROR, /* see errno, or for a socket on Windows WSAGetLastError() */
	TICKRELAY_INVALID,      /* no such channel, seat or property, or a malformed value */
	TICKRELAY_NO_SUCH_ENTITY,
	TICKRELAY_EXISTS,
	TICKRELAY_UNSUPPORTED /* replays, in a library that was built without zstd */
} tickrelay_status;

/* Fails under -fshort-enums, which would lay the structs out differently from the library's. */
typedef char tickrelay_enums_must_have_32_bits[sizeof(tickrelay_status) == 4 ? 1 : -1];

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
	TICKRELAY_REASON_SHUTDOWN,
	TICKRELAY_REASON_TOO_SLOW,
	/* As UNREACHABLE, but a relay said that it does not speak this library's protocol. */
	TICKRELAY_REASON_VERSION_MISMATCH
} tickrelay_reason;

/* These, and tickrelay_fault_name(), give static text for any value. */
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

/* `options` may be NULL. Neither it nor the ticket is kept. A failure sets `client` to NULL. */
TICKRELAY_API tickrelay_status tickrelay_new(tickrelay_client **client, const char *ticket,
					     const tickrelay_options *options);

/* Says nothing to the relay, so the seat can be resumed. See tickrelay_leave(). */
TICKRELAY_API void tickrelay_free(tickrelay_client *client);

/* Channels never wait for each other. */
typedef enum tickrelay_channel {
	TICKRELAY_ORDERED,   /* once each, in the order in which their sender sent them */
	TICKRELAY_UNORDERED, /* once each, as soon as they are whole */
	TICKRELAY_LATEST     /* may be lost; never after a newer one of the same sender and kind */
} tickrelay_channel;

/* Why the relay refused a change to an entity. */
typedef enum tickrelay_fault {
	TICKRELAY_FAULT_NONE,
	TICKRELAY_FAULT_MALFORMED,
	TICKRELAY_FAULT_FORBIDDEN,
	TICKRELAY_FAULT_OUT_OF_RANGE,
	TICKRELAY_FAULT_TOO_FAST,
	TICKRELAY_FAULT_BLOCKED,
	TICKRELAY_FAULT_DEPOSED,
	TICKRELAY_FAULT_NO_SUCH_ENTITY,
	TICKRELAY_FAULT_EXISTS,
	TICKRELAY_FAULT_TOO_MANY
} tickrelay_fault;

TICKRELAY_API const char *tickrelay_fault_name(tickrelay_fault fault);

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
	TICKRELAY_EVENT_FORKED,

	/* seat (the sender), channel, kind, data. With `held`, call tickrelay_judge_message(). */
	TICKRELAY_EVENT_MESSAGE,
	/* Reliable messages to or from this client may be missing, as after a relay's crash. */
	TICKRELAY_EVENT_MESSAGES_LOST,

	/* The rest come in state rooms, and never for this client's own calls. */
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
	TICKRELAY_EVENT_EMPTIED
} tickrelay_event_type;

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
	const char *room, *player; /* they last as long as the client */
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
	bool state_room;
	uint16_t host; /* as of the last HOST event */
	uint32_t tick; /* of a state room, as last heard */
} tickrelay_info;

TICKRELAY_API void tickrelay_get_info(const tickrelay_client *client, tickrelay_info *info);

/* Messages, in any room. They are not in frames or replays, so keep them out of a simulation. */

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

/*
 * Entities, in state rooms. Changes show here at once and leave with the next tick. Only the relay
 * judges them: what it refuses is put back, with a REFUSED event.
 */

/* The ids that a player may spawn. The host and authorities may use any but 0. */
#define TICKRELAY_ENTITY_ID(seat, number) (((uint32_t)(seat) + 1) << 16 | (uint16_t)(number))
/* A player sees the world from this entity. */
#define TICKRELAY_AVATAR(seat) TICKRELAY_ENTITY_ID(seat, 0)
/* The owner of entities that pass from host to host. */
#define TICKRELAY_OWNER_HOST 0xfffe

#define TICKRELAY_GLOBAL 1   /* seen from everywhere */
#define TICKRELAY_OUTLIVES 2 /* passes to the host when its owner leaves, and is not removed */

typedef enum tickrelay_type {
	TICKRELAY_BOOL,
	TICKRELAY_U8,
	TICKRELAY_I8,
	TICKRELAY_U16,
	TICKRELAY_I16,
	TICKRELAY_U32,
	TICKRELAY_I32,
	TICKRELAY_F32,
	TICKRELAY_BYTES
} tickrelay_type;

typedef struct tickrelay_property {
	size_t size;
	const char *name;
	tickrelay_type type;
	uint16_t length; /* elements; for TICKRELAY_BYTES, the most */
} tickrelay_property;

/* Properties are numbered in the schema's order. -1 if there is no such name, or no schema yet. */
TICKRELAY_API int tickrelay_find_property(const tickrelay_client *client, const char *name);
TICKRELAY_API bool tickrelay_get_property(const tickrelay_client *client, int number,
					  tickrelay_property *property);

/* Values that are set before the next pump are part of the spawn. */
TICKRELAY_API tickrelay_status tickrelay_spawn(tickrelay_client *client, uint32_t entity,
					       uint16_t owner, unsigned flags);
TICKRELAY_API tickrelay_status tickrelay_remove(tickrelay_client *client, uint32_t entity);

/* The owner changes here only once the relay says so. */
TICKRELAY_API tickrelay_status tickrelay_give(tickrelay_client *client, uint32_t entity,
					      uint16_t owner);

/* `value` is the property's elements. Never FULL: a value that has not left yet is replaced. */
TICKRELAY_API tickrelay_status tickrelay_set(tickrelay_client *client, uint32_t entity,
					     int property, const void *value, size_t size);

/* Copies at most `capacity` bytes and gives the value's size, or 0. What is hidden reads as zeros.
 */
TICKRELAY_API size_t tickrelay_get(const tickrelay_client *client, uint32_t entity, int property,
				   void *value, size_t capacity);

typedef struct tickrelay_entity {
	size_t size;
	uint16_t owner;
	unsigned flags;
} tickrelay_entity;

TICKRELAY_API bool tickrelay_get_entity(const tickrelay_client *client, uint32_t id,
					tickrelay_entity *entity);

/* Fills in at most `capacity` ids, in no order, and gives the number of entities in sight. */
TICKRELAY_API size_t tickrelay_list_entities(const tickrelay_client *client, uint32_t *ids,
					     size_t capacity);

/*
 * Where to draw an entity at `now_us`: between the positions that have arrived, a little in the
 * past. For one that this client moves, it is the position last set. A missing third element is 0.
 */
TICKRELAY_API bool tickrelay_interpolate(const tickrelay_client *client, uint32_t entity,
					 uint64_t now_us, float position[3]);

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

#ifdef _WIN32
typedef uintptr_t tickrelay_descriptor; /* a SOCKET */
#else
typedef int tickrelay_descriptor;
#endif

TICKRELAY_API tickrelay_status tickrelay_socket_open(tickrelay_socket **socket,
						     tickrelay_client *client);
TICKRELAY_API void tickrelay_socket_close(tickrelay_socket *socket);

/* Receives what has arrived and sends what is due. Network errors count as loss. */
TICKRELAY_API void tickrelay_socket_pump(tickrelay_socket *socket);

/*
 * To sleep between pumps: wait for this descriptor to be readable, or for the timeout. Ask again
 * after each pump, which replaces a socket that the system has broken.
 */
TICKRELAY_API tickrelay_descriptor tickrelay_socket_descriptor(const tickrelay_socket *socket);
TICKRELAY_API int tickrelay_socket_timeout_ms(const tickrelay_socket *socket);

/*
 * True while IPv4 has no route. The socket then sends through NAT64, at 64:ff9b::/96 unless it was
 * told better: have the system resolve TICKRELAY_NAT64_NAME, and pass on an IPv6 address from the
 * answer. Any other address is INVALID and changes nothing.
 */
#define TICKRELAY_NAT64_NAME "ipv4only.arpa"
TICKRELAY_API bool tickrelay_socket_needs_nat64(const tickrelay_socket *socket);
TICKRELAY_API tickrelay_status tickrelay_socket_set_nat64(tickrelay_socket *socket,
							  const uint8_t ip[16]);

/* The clock that sockets use. */
TICKRELAY_API uint64_t tickrelay_now_us(void);

/* Playback of a replay file, whose path is UTF-8. These calls alone wait, for the disk. */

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

/* Determinism helpers, whose results are the same in C, C# and TypeScript on every machine. */

/* Counts 65,536ths. Results round toward zero, and stop at INT32_MIN and INT32_MAX. */
typedef int32_t tickrelay_fixed;
#define TICKRELAY_FIXED_ONE 0x10000

TICKRELAY_API tickrelay_fixed tickrelay_fixed_from_int(int32_t whole);
/* For constants, and for inputs before they are sent. NaN gives 0. */
TICKRELAY_API tickrelay_fixed tickrelay_fixed_from_double(double value);
TICKRELAY_API double tickrelay_fixed_to_double(tickrelay_fixed a);
/* The integer at or below `a`; the nearest one, where a half goes away from zero. */
TICKRELAY_API int32_t tickrelay_fixed_floor(tickrelay_fixed a);
TICKRELAY_API int32_t tickrelay_fixed_round(tickrelay_fixed a);

TICKRELAY_API tickrelay_fixed tickrelay_fixed_add(tickrelay_fixed a, tickrelay_fixed b);
TICKRELAY_API tickrelay_fixed tickrelay_fixed_sub(tickrelay_fixed a, tickrelay_fixed b);
TICKRELAY_API tickrelay_fixed tickrelay_fixed_neg(tickrelay_fixed a);
TICKRELAY_API tickrelay_fixed tickrelay_fixed_abs(tickrelay_fixed a);
TICKRELAY_API tickrelay_fixed tickrelay_fixed_mul(tickrelay_fixed a, tickrelay_fixed b);
/* Division by zero gives INT32_MIN, 0 or INT32_MAX, by the sign of `a`. */
TICKRELAY_API tickrelay_fixed tickrelay_fixed_div(tickrelay_fixed a, tickrelay_fixed b);
/* 0 for a negative number. */
TICKRELAY_API tickrelay_fixed tickrelay_fixed_sqrt(tickrelay_fixed a);
/* Of a vector, whose squares may be far beyond the range. */
TICKRELAY_API tickrelay_fixed tickrelay_fixed_length(tickrelay_fixed x, tickrelay_fixed y);

/* TICKRELAY_FIXED_ONE is a full turn. atan2 gives up to half a turn either way; 0 for (0, 0). */
TICKRELAY_API tickrelay_fixed tickrelay_fixed_sin(tickrelay_fixed turns);
TICKRELAY_API tickrelay_fixed tickrelay_fixed_cos(tickrelay_fixed turns);
TICKRELAY_API tickrelay_fixed tickrelay_fixed_atan2(tickrelay_fixed y, tickrelay_fixed x);

/* xoshiro128**. Every player can predict it. */
typedef struct tickrelay_random {
	uint32_t a, b, c, d;
} tickrelay_random;

/* `seed` is the START entry's, or one that was saved for a snapshot. */
TICKRELAY_API void tickrelay_random_seed(tickrelay_random *random,
					 const uint8_t seed[TICKRELAY_SEED_BYTES]);
TICKRELAY_API void tickrelay_random_save(const tickrelay_random *random,
					 uint8_t seed[TICKRELAY_SEED_BYTES]);
TICKRELAY_API uint32_t tickrelay_random_next(tickrelay_random *random);
/* From 0 to `bound` - 1, each as likely; 0 if `bound` is 0. */
TICKRELAY_API uint32_t tickrelay_random_below(tickrelay_random *random, uint32_t bound);
/* An integer or a tickrelay_fixed, with both ends included; `min` if `max` is below it. */
TICKRELAY_API int32_t tickrelay_random_between(tickrelay_random *random, int32_t min, int32_t max);

/* FNV-1a, for tickrelay_report_hash(). Each call takes the hash so far and gives the next. */
#define TICKRELAY_HASH_START UINT64_C(0xcbf29ce484222325)
TICKRELAY_API uint64_t tickrelay_hash_bytes(uint64_t hash, const void *data, size_t size);
/* Four bytes, the lowest first. */
TICKRELAY_API uint64_t tickrelay_hash_int32(uint64_t hash, int32_t value);

#ifdef __cplusplus
}
#endif

#endif
