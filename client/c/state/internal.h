/* A replica's own state, and the calls between the files of state/. */
#pragma once

#include "client/c/base/client_state.h"
#include "client/c/state/entity_table.h"
#include "client/c/state/replica.h"
#include "client/c/state/ticks.h"

enum { ELEMENTS_MAX = ENTITY_BYTES_MAX / sizeof(float) };

/* The STATE parts of one connection. */
struct state_stream {
	enum { VIEW_NONE, VIEW_SYNCING, VIEW_SYNCED } view_state;
	uint8_t view;
	uint16_t newest_serial;
	uint64_t taken;       /* bit i: `newest_serial - i` */
	uint64_t edits_taken; /* by the relay, when it sent the one that is being read */
};

enum { COMMAND_EDITS_KEPT = 128 };

/* It is made when the schema arrives. */
struct replica {
	struct entity_table table;
	struct state_stream stream;
	struct ticks ticks;
	uint32_t era;
	uint64_t edits;             /* queued so far */
	uint64_t orphans_until_us;  /* 0 if there are none */
	uint64_t retained_until_us; /* 0 if no values are retained */

	uint16_t named_host, term; /* by the relay */
	uint16_t host, host_shown; /* for the game */
	bool hosting, term_owed, resigned;
	uint64_t hosted_us;                         /* the last STATE that found it host, or 0 */
	uint64_t command_edits[COMMAND_EDITS_KEPT]; /* a ring, of those that were added as host */
	unsigned commands_added;
	uint64_t
		unread_since_us; /* the first STATE since the game last took its events, or NEVER */

	bool schema_due, emptied_due, synced_due, host_due; /* events */
};

static inline uint16_t own_seat(const tickrelay_client *client)
{
	return client->ticket.pass.seat;
}

static inline bool is_pending(const struct replica *replica, uint64_t edit)
{
	return edit > replica->stream.edits_taken;
}

/* updates.c. False if they could not all be taken. */
bool updates_take(tickrelay_client *client, struct reader *updates);

/* entity_events.c. The second may free the entity too. */
void entity_events_note_left(struct entity_table *table, struct local_entity *entity, bool removed);
void entity_events_note_gone(struct entity_table *table, struct local_entity *entity, bool removed);

/* retained.c. After a crash. */
void retained_begin(tickrelay_client *client);

/* Writes the entity's retained values, if the relay has it and this client may. */
void retained_write(tickrelay_client *client, struct local_entity *entity);

/* At each STATE that is SYNCED. */
void retained_review(tickrelay_client *client, bool became_host);

/* edits.c. Has an entity spawned again, in a room that has lost it. */
void edits_republish(tickrelay_client *client, struct local_entity *entity);

/* Keeps a host's own changes apart from those that are refused if it has been deposed. */
void edits_separate(tickrelay_client *client, uint32_t id);

/* Forgets the game's changes that have not left. */
void edits_drop(const struct entity_table *table, struct local_entity *entity);
