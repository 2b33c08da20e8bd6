/* A client's state, which lasts from tickrelay_new() to tickrelay_free() across connections. */
#pragma once

#include <assert.h>

#include "client/c/base/attempt.h"
#include "client/c/base/frame_clock.h"
#include "client/c/base/frame_queue.h"
#include "client/c/base/preview_queue.h"
#include "client/c/base/recovery_log.h"
#include "client/c/base/reorder_buffer.h"
#include "client/c/base/roster_copy.h"
#include "client/c/base/send_queue.h"
#include "client/c/base/tick_clock.h"
#include "client/c/base/upload.h"
#include "client/c/include/tickrelay.h"
#include "protocol/ticket.h"

enum client_phase { PHASE_JOINING, PHASE_CONNECTED, PHASE_CLOSED };

enum leave_state {
	LEAVE_NONE,
	LEAVE_FLUSHING, /* the LEAVE waits until all that is queued has arrived */
	LEAVE_OVERDUE,  /* that took too long, so it is sent anyway */
};

/* Each departure changes the key, and a catch-up is sent the keys of all that is in flight. */
enum { RECORD_KEYS_KEPT = 256 };

enum { ANSWER_INTERVAL_US = 4 * US_PER_MS };

enum { UPLOAD_SNAPSHOT, UPLOAD_LOG, UPLOAD_HISTORY, UPLOAD_COUNT };

struct record_key {
	uint32_t label;
	uint8_t key[KEY_BYTES];
};

struct download {
	uint8_t *data; /* owned; NULL if there is none */
	uint32_t size, frame;
	uint32_t pieces_missing;
	uint64_t fingerprint;
	uint64_t arrived[BIT_WORDS(PIECES_MAX)];
};

/* What lasts from one WELCOME to the next. */
struct relay_connection {
	struct welcome welcome;
	struct connection_keys keys;
	struct link link;
	uint16_t loss_down;
	uint64_t heard_us;
	uint32_t next_record;
	bool received_all;   /* up to the relay's newest frame, at some time */
	bool game_caught_up; /* likewise, for what the game has taken */
	bool key_missing;    /* for `next_record` */
	unsigned key_count;
	struct record_key record_keys[RECORD_KEYS_KEPT];
	struct download download;
	bool snapshot_unconfirmed; /* it is all here, and the relay may not know */

	/* Reasons to send before the tick's datagram is due. */
	uint64_t answer_at_us, repeat_at_us;
	uint64_t answered_us;
	bool probed, checkpoint_unconfirmed;
	uint64_t path_token;
	unsigned pass_datagrams_left;
};

/* The events other than frames that the game has yet to be given. */
struct pending_events {
	bool joined, reconnecting, forked, closed, waiting;
	uint32_t fork_restart_frame, waiting_frame;
	size_t waiting_count;
	uint8_t waiting_for[ACTORS_MAX], waiting_shown[ACTORS_MAX];
	struct download snapshot;
	uint8_t *snapshot_shown;
};

struct tickrelay_client {
	struct ticket ticket;
	tickrelay_options options;
	enum client_phase phase;
	enum reason reason; /* of the close; before that, of the END entry if one has arrived */
	uint64_t now_us;    /* of the last call that told the time */
	uint64_t polled_us; /* of the last transmit or WELCOME */

	struct attempt primary, standby;
	struct address relay, old_relay;
	uint32_t epoch;                   /* the latest that the room is known to have */
	uint64_t began_us, give_up_at_us; /* of joining; the latter is 0 until its first datagram */
	unsigned fencing_joins;
	uint64_t fence_at_us;
	bool ever_joined;
	bool stalled; /* the game was told RECONNECTING, and is owed JOINED */
	uint32_t reconnects;
	uint64_t stalls, stalled_us;

	bool has_result;
	size_t result_size;
	uint8_t result[RESULT_BYTES_MAX];
	bool flush;
	enum leave_state leave;
	bool leave_queued; /* in `reports`, which a new connection takes it out of */
	uint64_t leave_by_us;

	bool has_position;
	uint32_t next_frame;   /* the next to be put together */
	uint32_t frames_given; /* the next that the game will get */
	uint64_t fingerprint;  /* of the log before `next_frame` */
	bool game_is_live;
	bool game_is_loading;    /* until it says that it is ready */
	bool has_session;        /* which takes the frames and previews in place of the game */
	uint32_t catch_up_frame; /* where the game began to catch up, while it is not live */
	uint64_t last_release_us;
	uint64_t datagrams_sent, datagrams_received, bytes_sent, bytes_received;

	struct relay_connection connection;
	struct tick_clock clock;
	struct frame_clock frame_clock;
	struct preview_queue previews;
	struct pending_events pending;
	struct recovery_log recovery_log;
	struct upload uploads[UPLOAD_COUNT];
	struct send_queue inputs, reports;

	/* Large, and mostly never touched. */
	struct reorder_buffer *reorder_buffer;
	struct frame_queue *frames;
	struct roster_copy *roster; /* NULL without `manual_ready` */
	struct channels *channels;  /* NULL until it is needed */
	struct direct *direct;      /* NULL without direct paths */
	struct replica *replica;    /* NULL until a state room's schema has come */
};

static inline bool client_is_encrypted(const tickrelay_client *client)
{
	return client->connection.welcome.flags & WELCOME_ENCRYPTED;
}

static inline bool client_is_in_state_room(const tickrelay_client *client)
{
	return client->connection.welcome.flags & WELCOME_STATE;
}

static inline bool client_has_previews(const tickrelay_client *client)
{
	return client->connection.welcome.flags & WELCOME_PREVIEWS;
}

static inline tickrelay_status client_may_send(const tickrelay_client *client)
{
	if (client->phase == PHASE_CLOSED || client->leave != LEAVE_NONE)
		return TICKRELAY_NOT_JOINED;
	return client->connection.welcome.role == ROLE_SPECTATOR ? TICKRELAY_NOT_ALLOWED
								 : TICKRELAY_OK;
}

/* Sends an acknowledgement without waiting for the tick, though not one for every datagram. */
static inline void client_answer_soon(tickrelay_client *client)
{
	struct relay_connection *connection = &client->connection;
	connection->answer_at_us =
		min(connection->answer_at_us, connection->answered_us + ANSWER_INTERVAL_US);
}

/* Fills in as much of a public struct as the caller was built with. */
static inline void export_struct(void *out, const void *full, size_t full_size)
{
	size_t size;
	memcpy(&size, out, sizeof size);
	if (size > sizeof size)
		memcpy((char *)out + sizeof size, (const char *)full + sizeof size,
		       min(size, full_size) - sizeof size);
}

static inline bool take_flag(bool *flag)
{
	bool was_set = *flag;
	*flag = false;
	return was_set;
}
