/*
 * Messages between control and the dataplane, over the stream socket RUN_DIR/dataplane.sock.
 *
 * Both ends are on one machine, so a message is a header, a plain struct and sometimes a tail, with
 * no alignment: read structs with read_into(). The dataplane speaks first, with HELLO, and control
 * refuses a version other than its own. The dataplane's main thread sends HELLO and STATS, and
 * passes all else between the socket and the engine of the core that the header names.
 */
#pragma once

#include "protocol/address.h"
#include "protocol/counters.h"
#include "protocol/cursor.h"
#include "protocol/reasons.h"
#include "protocol/room_settings.h"

#define DATAPLANE_SOCKET_NAME "dataplane.sock"

enum { IPC_VERSION = 2, STATS_INTERVAL_MS = 100 };

enum {
	/* Only HANDOVER and ADOPT come near this. */
	IPC_BYTES_MAX = 16 * 1024 * 1024,
	/* Any other message from the dataplane. The largest is a ROOM with every seat's result. */
	REPORT_BYTES_MAX = 1280 * 1024,
};

enum ipc_type {
	/* From control. These are answered by ROOM or ERROR with the same `request`. */
	IPC_CREATE = 1, /* ipc_create */
	IPC_SEAT,       /* ipc_seat */
	IPC_KICK,       /* room_command, with `seat` */
	IPC_START,      /* room_command */
	IPC_PAUSE,      /* room_command */
	IPC_RESUME,     /* room_command */
	IPC_CLOSE,      /* room_command */
	IPC_DESCRIBE,   /* room_command */
	/* From control, and not answered. */
	IPC_STREAM_REPLAY, /* room_command, with `record`: send RECORDS from there on */
	IPC_STORED,        /* ipc_stored */
	IPC_HISTORY,       /* ipc_history_read, and a history block unless it is not to be had */
	/*
	 * room_command. Whether to fetch the records from before this run from the players. A
	 * takeover starts that by itself. In a START, `record` is the first that control has.
	 */
	IPC_START_BACKFILL,
	IPC_STOP_BACKFILL,
	IPC_RELEASE, /* room_command: control has handled a closed room's end */
	/*
	 * From control, after each connect; no body. The core stops all replay streams, sends a
	 * ROOM with `request` 0 for each of its rooms, closed ones too, and then SYNCED. Only those
	 * that have ended come with their seats.
	 */
	IPC_SYNC,

	/*
	 * From control, to move a room. The owner FREEZEs it, and answers with HANDOVER or ERROR.
	 * The next node ADOPTs those bytes, and seals nothing until a seat joins. Once Redis names
	 * the new owner, the old one is told MOVED; if the move fails, it is told to THAW, as it
	 * does by itself after FREEZE_US_MAX. All but FREEZE are answered by ROOM or ERROR.
	 */
	IPC_FREEZE, /* room_command */
	IPC_THAW,   /* room_command */
	IPC_ADOPT,  /* ipc_handover, with the new run's epoch */
	/*
	 * ipc_room_node, with an epoch above the room's. The room stops, frozen or not, and
	 * sends its players on, to their standby if there is no address. It stays, as ROOM_MOVED,
	 * until RELEASE or for ten minutes.
	 */
	IPC_MOVED,
	/* ipc_room_node: where players go if this node falls silent. Not answered. */
	IPC_STANDBY,
	IPC_TAKEOVER_DECISION, /* ipc_takeover_decision: the answer to a TAKEOVER_REQUEST */
	IPC_OWNER,             /* ipc_owner, every OWNER_INTERVAL_MS. Not answered. */

	/* From control: a u32, 0 or what the last SEAT_LIST began with. Answered by SEAT_LIST. */
	IPC_LIST_SEATS,

	/* From the dataplane. */
	IPC_HELLO = 64, /* ipc_hello */
	IPC_STATS,      /* ipc_stats, every STATS_INTERVAL_MS */
	/*
	 * ipc_room. With `request` 0 and the state ROOM_CLOSED it is the room's last word. The
	 * room and its log then stay until RELEASE, or for ten minutes, so control can be away.
	 * In ROOM_CLOSING one comes unasked too, and again if results have changed.
	 */
	IPC_ROOM,
	IPC_ERROR,            /* ipc_error */
	IPC_SYNCED,           /* no body */
	IPC_EVENT,            /* ipc_event */
	IPC_RECORDS,          /* ipc_records */
	IPC_DESYNC_LOG,       /* ipc_desync_log */
	IPC_HANDOVER,         /* ipc_handover */
	IPC_BACKFILL,         /* ipc_records: from the players, each block before the last one */
	IPC_READ_HISTORY,     /* ipc_history_read */
	IPC_TAKEOVER_REQUEST, /* ipc_takeover_request */
	IPC_FREE_SEATS,       /* ipc_free_seats, after a player has left */
	IPC_SEAT_LIST, /* a u32, 0 if no more follow, and the listed_seats of a few open rooms */
	IPC_EVIDENCE,  /* ipc_evidence */
};

enum { FREEZE_US_MAX = 2 * US_PER_S };

struct ipc_header {
	uint32_t size; /* of the whole message */
	uint16_t type;
	uint16_t core; /* by queue: 0 is the first poll core */
	uint32_t request;
};

enum { LABELS_TEXT_BYTES = 520 };

/* What control says of a room at its creation, and can have back after a restart. */
struct room_identity {
	uint8_t instance[INSTANCE_BYTES];    /* random */
	uint8_t secret[KEY_BYTES];           /* random; the root of its record keys. Never shown. */
	uint8_t roster_digest[DIGEST_BYTES]; /* tells a repeated create from a conflicting one */
	uint64_t created_unix_ms;
	char name[NAME_BYTES_MAX + 1];
	char labels[LABELS_TEXT_BYTES]; /* that its nodes must have, with commas between */
	char key[NAME_BYTES_MAX + 1];   /* by which join requests find it; or empty */
};

/* Followed by `metadata_size` bytes. */
struct seat_request {
	uint64_t expires_unix_s; /* only handed back: the engine counts ticket_ttl_s itself */
	uint32_t generation;     /* of a ticket that an earlier run gave out; 0 for a new one */
	uint16_t metadata_size;
	uint8_t role, is_join;
	char name[NAME_BYTES_MAX + 1];
};

/*
 * Followed by the room's metadata, a state room's schema, then `seat_count` seat_requests. Players
 * and authorities get seats from 0 up in that order, spectators from the last seat down. A room
 * whose log is stored streams RECORDS from 0 without being asked.
 */
struct ipc_create {
	struct room_identity identity;
	struct room_settings settings;
	uint16_t metadata_size, seat_count, schema_size;
};

enum { NO_SEAT = UINT16_MAX };

struct seat_limits {
	unsigned players, actors, seats;
};

static inline struct seat_limits seat_limits_of(const struct room_settings *settings)
{
	if (settings->direct)
		return (struct seat_limits){DIRECT_PLAYERS_MAX, DIRECT_ACTORS_MAX,
					    LOCKSTEP_SEATS_MAX};
	if (settings->mode == MODE_STATE)
		return (struct seat_limits){STATE_PLAYERS_MAX, STATE_ACTORS_MAX, SEATS_MAX};
	if (settings->previews)
		return (struct seat_limits){PREVIEW_PLAYERS_MAX, PREVIEW_ACTORS_MAX,
					    LOCKSTEP_SEATS_MAX};
	return (struct seat_limits){PLAYERS_MAX, ACTORS_MAX, LOCKSTEP_SEATS_MAX};
}

/*
 * Seats a newcomer, in `replaces` if that is a seat, whose holder is put out. A name that already
 * holds a seat keeps it, with a renewed ticket life if it has not joined yet. A join gets
 * ENGINE_WRONG_STATE if the room is not open, or has kicked that name.
 */
struct ipc_seat {
	uint8_t instance[INSTANCE_BYTES];
	uint16_t replaces;
	struct seat_request seat; /* last, so that its metadata follows the message's struct */
};

struct room_command {
	uint8_t instance[INSTANCE_BYTES];
	uint32_t record;
	uint16_t seat;
};

/* How far control had written a room's file. The dataplane only keeps it, for the next control. */
struct file_bookmark {
	uint64_t words[6];
};

/* The records before `end_record` are on the disk, or never will be, so memory need not keep them.
 */
struct ipc_stored {
	uint8_t instance[INSTANCE_BYTES];
	uint32_t end_record;
	struct file_bookmark bookmark;
};

enum { CHOICE_REASON_BYTES = 160 };

struct ipc_hello {
	uint32_t version;
	uint32_t core_count;
	uint64_t boot_id; /* random: another one means that all rooms are gone */
	/* Where players reach core 0; core i adds i to the port. */
	uint32_t address_count;
	struct address addresses[TICKET_ADDRESSES_MAX];
	uint16_t cpus[CORES_MAX];
	char driver[32];
	char fan_out[16];   /* "zero_copy" or "copy" */
	char checksums[16]; /* "offloaded", "software" or "kernel" */
	/* Why each was chosen: a clause for people to read, which may quote a driver. */
	char fan_out_reason[CHOICE_REASON_BYTES];
	char checksums_reason[CHOICE_REASON_BYTES];
};

/* clang-format off */
#define NIC_TOTALS(X) \
	X(rx_packets, "Packets that the NIC received") \
	X(rx_bytes, "Bytes that the NIC received") \
	X(tx_packets, "Packets that the NIC sent") \
	X(tx_bytes, "Bytes that the NIC sent") \
	X(rx_missed, "Packets that the NIC dropped because a receive queue was full") \
	X(rx_errors, "Damaged packets that the NIC received") \
	X(rx_no_buffer, "Times the driver found no free packet buffer") \
	X(tx_errors, "Packets that the NIC failed to send")

#define POOLS(X) \
	X(POOL_PACKETS, "packets", "Received frames, private headers and copies") \
	X(POOL_SLICES, "slices", "References to a log page, each shared by a room's seats") \
	X(POOL_CHUNKS, "chunks", "The newest pages of the rooms' logs")
/* clang-format on */

#define AS_POOL(symbol, name, help) symbol,
enum pool_kind { POOLS(AS_POOL) POOL_COUNT };
#undef AS_POOL

struct nic_counters {
#define AS_FIELD(name, help) uint64_t name;
	NIC_TOTALS(AS_FIELD)
#undef AS_FIELD
};

/* In buffers. The size is 0 if the device has no such pool. */
struct pool_use {
	uint32_t size, in_use;
};

enum gateway_state { GATEWAY_NONE, GATEWAY_UNRESOLVED, GATEWAY_RESOLVED };

/* Followed by one core_counters for each core. */
struct ipc_stats {
	uint64_t uptime_us;
	uint32_t link_up;
	/* The rest is 0 for kernel sockets. */
	uint32_t has_nic;
	uint32_t link_mbps;           /* 0 if unknown */
	uint32_t link_losses;         /* times that the link has gone down */
	uint32_t members, members_up; /* of a bond */
	uint32_t gateway, gateway6;   /* each a gateway_state */
	struct nic_counters nic;
	struct pool_use pools[POOL_COUNT];
	/* For sockets too. Not in the hello, since it follows how packets really arrive. */
	char steering[16]; /* "hardware", "ring", "kernel", or "none" for one core */
	char steering_reason[CHOICE_REASON_BYTES];
};

/* Over all of a seat holder's connections. */
struct seat_quality {
	uint32_t packets_up, lost_up, packets_down, lost_down;
	uint32_t rtt_us, jitter_us;
	uint32_t stalls; /* times its acknowledgements stood still for 500 ms while frames flowed */
	uint32_t reconnects, roams;
};

/* Followed by the name. */
struct listed_seat {
	uint8_t instance[INSTANCE_BYTES];
	uint16_t seat;
	uint8_t role, state;
	uint8_t name_size, reserved;
};

/* Followed by `result_size` bytes: what the player reported as the match's result. */
struct seat_report {
	uint64_t expires_unix_s;
	uint32_t generation;
	struct seat_quality quality;
	uint16_t recent_loss_up, recent_loss_down; /* out of LOSS_ONE, if it is connected */
	uint16_t seat, result_size;
	uint8_t role, state;
	uint8_t reason; /* if SEAT_LEFT */
	uint8_t ever_joined, has_result, result_is_due, desynced;
	uint8_t awaited; /* the frame is held for its input */
	char name[NAME_BYTES_MAX + 1];
};

enum {
	/* For one holder of a seat: its first different results, and then its last. */
	RESULT_EVENTS_MAX = 5,
	/* Whose results a room remembers after their seats have gone to others. */
	FORMER_HOLDERS_MAX = 64,
};

/* A seat's holder, present or former, with what it reported. */
struct result_holder {
	uint32_t generation;
	uint32_t published_in; /* the engine's own */
	uint16_t seat, result_size;
	uint8_t role;
	uint8_t revision; /* 0 if it reported none */
	char name[NAME_BYTES_MAX + 1];
	uint8_t result[RESULT_BYTES_MAX];
};

/*
 * Followed by `seat_count` seat_reports: one for each seat that is not free, or in the answer to a
 * SEAT or KICK, only that seat's. If the room has ended, `former_count` result_holders follow:
 * those whose seats went to others, and who reported a result or from whom one is due. The
 * rest is the room's metadata.
 */
struct ipc_room {
	struct room_identity identity;
	struct room_settings settings;
	uint32_t frames, records;
	uint32_t oldest_record, oldest_frame; /* in memory */
	struct file_bookmark bookmark;
	uint32_t snapshot_frame, snapshot_size; /* size 0: none */
	uint32_t desyncs;
	uint32_t state_kb; /* schema_memory_kb(); 0 in lockstep */
	uint32_t epoch;    /* of this run: 1 where the room was created */
	struct node_addresses standby;
	uint16_t seats;      /* all, free ones too */
	uint16_t free_seats; /* that players could be given now */
	uint16_t seat_count, former_count;
	uint32_t former_omitted;
	uint32_t held_ms; /* if `holding` its next frame for inputs */
	uint8_t holding;
	uint8_t state;
	uint8_t reason; /* why it has ended, or will if it stays empty */
};

struct ipc_free_seats {
	uint8_t instance[INSTANCE_BYTES];
	uint32_t count;
};

enum engine_error {
	ENGINE_OK,
	ENGINE_MALFORMED,
	ENGINE_NO_ROOMS_LEFT,
	ENGINE_NO_SEATS_LEFT,
	ENGINE_NO_HISTORY_LEFT,
	ENGINE_NO_SUCH_ROOM,
	ENGINE_NO_SUCH_SEAT,
	ENGINE_ROOM_FULL,
	ENGINE_ROSTER_FULL,  /* over ROSTER_BYTES_MAX, or no memory for it just now */
	ENGINE_WRONG_STATE,  /* pausing a room that has not started, or changing one that ended */
	ENGINE_BAD_HANDOVER, /* damaged, or under a key that this node lacks */
	ENGINE_WRONG_ROLE,   /* the name, or the seat to replace, has another role */
	ENGINE_MOVING,       /* frozen or moved: ask the room's owner again soon */
	ENGINE_TOO_LARGE,    /* the room's handover would not fit a message */
	ENGINE_TOO_NEW,      /* the handover is from a later release */
};

struct ipc_error {
	uint32_t error;
};

#define EVENT_KINDS(X) \
	X(EVENT_STARTED, "started") \
	X(EVENT_JOINED, "joined") \
	X(EVENT_AWAY, "away") \
	X(EVENT_LEFT, "left") \
	X(EVENT_PAUSED, "paused") \
	X(EVENT_RESUMED, "resumed") \
	X(EVENT_DESYNC, "desync") \
	X(EVENT_FORK, "fork") \
	X(EVENT_HOST, "host") \
	X(EVENT_VIOLATION, "violation") \
	X(EVENT_REPORT, "report") \
	X(EVENT_RESULT, "result") \
	X(EVENT_HELD, "held")

enum event_kind { EVENT_KINDS(AS_ENUMERATOR) };

/*
 * Followed by `seat_count` event_seats: the one it happened to; for STARTED, the players who had
 * not come; for DESYNC, the odd ones (in a tie, all who reported); for HOST, the new one if there
 * is one; for REPORT, who reports and then whom. Those from while control was away come before
 * their ROOM, and so do all RESULTs again at each SYNC. A repeated START, PAUSE, RESUME or CLOSE
 * changes nothing and is no error.
 */
struct ipc_event {
	uint8_t instance[INSTANCE_BYTES];
	uint32_t serial; /* counts the events of the room's run */
	uint32_t epoch;
	uint32_t frame;
	uint16_t seat_count;
	uint8_t kind;
	uint8_t reason;     /* LEFT */
	uint8_t tie;        /* DESYNC */
	uint8_t fault;      /* VIOLATION, with the entity, and the property's name as the text */
	uint16_t text_size; /* VIOLATION, REPORT, RESULT: any bytes, which follow the seats */
	uint32_t entity;
	uint32_t count;      /* VIOLATION: of the seat's, since its last such event */
	uint32_t held_ms;    /* HELD, whose seats are the awaited ones */
	uint32_t generation; /* RESULT, as are the next two */
	uint8_t role, revision;
	char room[NAME_BYTES_MAX + 1]; /* of which control may not have heard yet */
};

struct event_seat {
	uint16_t seat;
	char name[NAME_BYTES_MAX + 1];
};

/*
 * Followed by consecutive records as they were sent, so perhaps encrypted, and not always whole
 * frames. The stream lags by a few log pages, and with `replay` by five seconds at most. It jumps
 * only past records that the room no longer has. A STREAM_REPLAY makes it start again at the record
 * named.
 */
struct ipc_records {
	uint8_t instance[INSTANCE_BYTES];
	uint32_t first_record; /* a history block starts here */
	uint8_t anchor[DIGEST_BYTES];
};

/* Followed by a piece of a client's log. Pieces come once each, in any order. */
struct ipc_desync_log {
	uint8_t instance[INSTANCE_BYTES];
	uint32_t frame; /* of the desync */
	uint32_t offset, total_size;
	uint16_t seat;
};

/* Followed by a sealed checkpoint and the newest records, which control only carries. */
struct ipc_handover {
	uint8_t instance[INSTANCE_BYTES];
	uint32_t epoch;
};

enum history_unit { HISTORY_BY_RECORD, HISTORY_BY_FRAME };

/*
 * Asks for a block that starts no later than a record or a frame, and reaches it. It is of use only
 * if the disk has all from there to `end_record`. Control does not answer while it is still getting
 * those records from another node. The request is then repeated.
 */
struct ipc_history_read {
	uint8_t instance[INSTANCE_BYTES];
	uint32_t unit, position;
	uint32_t end_record;
	uint32_t seat, window; /* only handed back */
};

/* The addresses have the port of the core that has the room, or would take it. */
struct ipc_room_node {
	uint8_t instance[INSTANCE_BYTES];
	uint32_t epoch; /* not for STANDBY */
	struct node_addresses node;
};

/*
 * Someone with a good ticket asks for a room that this core does not have. It is repeated every
 * TAKEOVER_REQUEST_INTERVAL_US while they keep asking. With no decision, they get no answer.
 */
struct ipc_takeover_request {
	uint8_t instance[INSTANCE_BYTES];
	uint32_t epoch; /* the highest that one of them can prove; 0 if none can */
};

enum { TAKEOVER_REQUEST_INTERVAL_US = 100 * US_PER_MS };

enum takeover_decision {
	TAKEOVER_NO_SUCH_ROOM, /* no such room, or one that has ended */
	TAKEOVER_WAIT,         /* nothing is certain yet */
	TAKEOVER_REDIRECT,     /* the room is at that node, in that epoch */
	/*
	 * Take it over from its players, in that epoch. Success is a ROOM with `request` 0, which
	 * then streams RECORDS as a new room does. Until then the requests go on, and may get this
	 * again.
	 */
	TAKEOVER_ADOPT,
	TAKEOVER_DESCRIBE, /* Redis knows nothing of it, so send EVIDENCE if a player has any */
};

struct ipc_takeover_decision {
	struct ipc_room_node room_node;
	uint32_t kind;
};

/*
 * Who runs a core's rooms, and when that was last so. The core puts it into their checkpoints, so
 * that a standby can put a room's record back if Redis forgets it and its owner dies.
 */
struct ipc_owner {
	uint64_t unix_ms, boot_id;
	uint32_t core;
	struct node_addresses addresses;
	char node[NAME_BYTES_MAX + 1];
};

/* A checkpoint is renewed at least every CHECKPOINT_LIFE_MS, so an old time shows an old match. */
enum { OWNER_INTERVAL_MS = 10000, CHECKPOINT_LIFE_MS = 60000 };

/* What a player's checkpoint says. The owner is zeros if it names none. */
struct ipc_evidence {
	struct ipc_owner owner;
	struct ipc_room room;
};

const char *event_kind_name(unsigned kind);

/* Writes a header whose size ipc_finish() fills in. The writer must start at the message. */
void ipc_begin(struct writer *writer, enum ipc_type type, unsigned core, uint32_t request);
struct bytes ipc_finish(struct writer *writer);
