/*
 * What lets a room outlive its relay: proofs of how far its log got, sealed checkpoints of its
 * state, and blocks of its history. Players carry all three, and can forge none.
 */
#pragma once

#include "protocol/ipc.h"
#include "protocol/keys.h"

/* A run is a room's stay on one node. */
struct run {
	uint32_t key_id; /* the fleet key that its proofs come from */
	uint32_t epoch;
	uint64_t id;
};

/* That a run's log had this digest at a frame's end. */
struct claim {
	struct run run;
	uint32_t record;
	uint8_t digest[DIGEST_BYTES];
	uint64_t proof; /* 0: no claim */
};

/*
 * A run's id ends in these bits of zeros. The position of a checkpoint has the run's evictions so
 * far there, since in a room that seals nothing no record tells a stale checkpoint from a new one.
 */
enum { RUN_REVISION_MAX = 0xffff };

static inline unsigned claim_revision(const struct claim *claim)
{
	return claim->run.id & RUN_REVISION_MAX;
}

/* By epoch, then record, then revision. */
bool claim_outranks(const struct claim *a, const struct claim *b);

enum {
	CLAIM_BYTES = 44,
	EVIDENCE_BYTES_MAX = 2 * 1024 * 1024,
	/* A standby hashes them in one turn. Twice the empty frames between two checkpoints. */
	EVIDENCE_RECORDS_MAX = 16384,
	HISTORY_BLOCK_BYTES_MAX = 128 * 1024
};

void proof_key_derive(uint8_t proof_key[TAG_KEY_BYTES], const struct fleet_key *key,
		      const uint8_t instance[INSTANCE_BYTES], const struct run *run);

/* Never 0. */
uint64_t proof_compute(const uint8_t proof_key[TAG_KEY_BYTES], uint32_t record,
		       const uint8_t digest[DIGEST_BYTES]);

/* Its two halves, for a caller that computes the tag between them in a batch. */
enum { PROOF_COVERED_BYTES = DIGEST_BYTES + sizeof(uint32_t) };

static inline struct bytes proof_cover(uint8_t buffer[PROOF_COVERED_BYTES], uint32_t record,
				       const uint8_t digest[DIGEST_BYTES])
{
	memcpy(buffer, digest, DIGEST_BYTES);
	memcpy(buffer + DIGEST_BYTES, &record, sizeof record);
	return (struct bytes){buffer, PROOF_COVERED_BYTES};
}

static inline uint64_t proof_of_tag(uint64_t tag)
{
	return tag | 1;
}

bool claim_is_proven(const struct claim *claim, const struct fleet_keys *keys,
		     const uint8_t instance[INSTANCE_BYTES]);
void claim_write(struct writer *writer, const struct claim *claim);
struct claim claim_read(struct reader *reader);

void node_addresses_write(struct writer *writer, const struct node_addresses *node);
struct node_addresses node_addresses_read(struct reader *reader);

/* Consecutive records, and the chain's digest before them. */
struct history_block {
	uint32_t first_record;
	const uint8_t *anchor;
	struct bytes records;
};

enum { HISTORY_BLOCK_HEAD_BYTES = sizeof(uint32_t) + DIGEST_BYTES };

/* The records follow. */
void history_block_write_head(struct writer *writer, uint32_t first_record,
			      const uint8_t anchor[DIGEST_BYTES]);
bool history_block_read(struct history_block *block, struct reader *reader);

/* The part of a checkpoint that players can read. */
struct checkpoint_head {
	uint32_t key_id;
	struct claim position;
	struct node_addresses standby;
};

enum {
	CHECKPOINT_OVERHEAD_BYTES_MAX = 192,
	/* One that players keep. */
	CHECKPOINT_BYTES_MAX = 1280 * 1024,
	/* A drain's also has entities and messages. The rest of a HANDOVER is the log's tail. */
	HANDOVER_CHECKPOINT_BYTES_MAX = IPC_BYTES_MAX - 64 * 1024,
};

/* Encrypts and signs `body`, under a nonce that is drawn from `entropy`. */
void checkpoint_seal(struct writer *writer, const struct checkpoint_head *head,
		     const struct fleet_key *key, const uint8_t entropy[KEY_BYTES],
		     struct bytes body);
bool checkpoint_read_head(struct checkpoint_head *head, struct bytes checkpoint);

/* Whether the checkpoint in a handover, or in a player's evidence, is of a later version. */
bool evidence_is_too_new(struct bytes evidence);

/* Its first part. A seat that is sent only this learns the standby, and can back no claim. */
struct bytes checkpoint_head_alone(struct bytes checkpoint);

/* Fills `plain`, which must be as large as the checkpoint, and points `body` at it. */
bool checkpoint_open(struct checkpoint_head *head, struct reader *body, uint8_t *plain,
		     struct bytes checkpoint, const struct fleet_keys *keys);

/* A body is parts: a ROOM, a SEAT for each that is not free, and then the others. */
enum {
	CHECKPOINT_ROOM,
	CHECKPOINT_SEAT,
	CHECKPOINT_STATE_ROOM,
	CHECKPOINT_STATE_ROOM_KEPT,
	CHECKPOINT_ENTITY,
	CHECKPOINT_MESSAGES, /* and the kinds after it, which rooms/messages/ defines */
	CHECKPOINT_STATE_ROOM_SEAT = 31,
	CHECKPOINT_RESULTS = 32,
	CHECKPOINT_FORMER_HOLDER,
	CHECKPOINT_LABELS,          /* the identity's text, if it has any */
	CHECKPOINT_END,             /* the reason, once the log has its END */
	CHECKPOINT_KEY,             /* the identity's, if it has one */
	CHECKPOINT_START_REQUESTED, /* no body */
	CHECKPOINT_OWNER,           /* an ipc_owner, and the room's state_kb as a u32 */
};

struct checkpoint_room {
	struct room_identity identity;
	struct room_settings settings;
	uint32_t frame, desyncs, roster_bytes;
	/* Until the start if it is waiting, else of the time limit. UINT32_MAX: not counting. */
	uint32_t ms_left;
	uint16_t seat_count;
	uint8_t state;
	uint8_t log_is_paused;
	struct bytes start_entry;
};

enum { SESSIONS_KEPT = 4 };

/* The low halves of the last sessions that had a seat, the newest first. */
struct sessions {
	uint32_t ids[SESSIONS_KEPT];
	uint8_t count;
};

struct checkpoint_seat {
	uint64_t expires_unix_s;
	struct seat_quality quality;
	uint32_t held_ms;    /* left, if it is reserved or away */
	uint16_t next_input; /* after the last one that is in the log */
	uint8_t state, reason, ever_joined;
	uint8_t logged_state, unlogged_departure;
	uint8_t has_result, game_is_loading;
	struct bytes result, seat_entry;
	struct sessions sessions;
};

/* Beside the entry and the result. */
enum { CHECKPOINT_ROOM_BYTES_MAX = 512, CHECKPOINT_SEAT_BYTES_MAX = 80 };

/* Each writes a whole part, and reads a part's body. */
void checkpoint_write_room(struct writer *body, const struct checkpoint_room *room);
bool checkpoint_read_room(struct checkpoint_room *room, struct reader *part);
void checkpoint_write_seat(struct writer *body, const struct checkpoint_seat *seat);
bool checkpoint_read_seat(struct checkpoint_seat *seat, struct reader *part);
void checkpoint_write_former_holder(struct writer *body, const struct result_holder *holder);
bool checkpoint_read_former_holder(struct result_holder *holder, struct reader *part);
