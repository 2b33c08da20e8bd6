#include "client/c/base/recovery_log.h"

#include <stdlib.h>

/* Records from before the checkpoint, for players who are a little behind. */
enum { LEAD_RECORDS = 30 };

static void drop(struct held_checkpoint *checkpoint)
{
	free(checkpoint->data);
	checkpoint->data = NULL;
}

static void move(struct held_checkpoint *to, struct held_checkpoint *from)
{
	drop(to);
	*to = *from;
	from->data = NULL;
}

void recovery_log_free(struct recovery_log *log)
{
	free(log->history.segments);
	drop(&log->usable);
	drop(&log->newest);
	drop(&log->incoming);
}

void recovery_log_resume(struct recovery_log *log, uint32_t record,
			 const uint8_t anchor[DIGEST_BYTES])
{
	struct history *history = &log->history;
	bool at_proof =
		record == log->proven.record && !memcmp(anchor, log->proven.digest, DIGEST_BYTES);
	history_resume(history, record, anchor);
	if (!at_proof && (!history->count || log->proven.record >= record)) {
		log->proven.proof = 0;
		drop(&log->usable);
	}
	drop(&log->newest);
	drop(&log->incoming);
	log->incoming_serial = log->pieces_held = 0;
}

static void promote_newest(struct recovery_log *log)
{
	const struct claim *position = &log->newest.head.position;
	const struct history *history = &log->history;
	if (!log->newest.data)
		return;
	/* In a room that seals nothing, the checkpoint's own proof is the only one to come. */
	if (position->record == history->end_record &&
	    !memcmp(position->digest, history->digest, DIGEST_BYTES))
		log->proven = *position;
	if (log->proven.proof && position->record <= log->proven.record)
		move(&log->usable, &log->newest);
}

void recovery_log_note_proof(struct recovery_log *log, const struct run *run, uint64_t proof)
{
	log->proven = (struct claim){*run, log->history.end_record, .proof = proof};
	memcpy(log->proven.digest, log->history.digest, DIGEST_BYTES);
	promote_newest(log);
}

const struct checkpoint_head *recovery_log_take_piece(struct recovery_log *log,
						      const struct piece *piece)
{
	struct held_checkpoint *incoming = &log->incoming;
	if (piece->frame > log->incoming_serial && piece->total_size <= CHECKPOINT_BYTES_MAX) {
		drop(incoming);
		*incoming = (struct held_checkpoint){.data = malloc(piece->total_size + 1),
						     .size = piece->total_size};
		log->incoming_serial = piece->frame;
		log->pieces_held = 0;
	}
	if (!incoming->data || piece->frame != log->incoming_serial ||
	    piece->total_size != incoming->size || piece->index != log->pieces_held)
		return NULL;
	memcpy(incoming->data + (size_t)piece->index * PIECE_BYTES, piece->data.data,
	       piece->data.size);
	if (++log->pieces_held < piece_count(incoming->size) ||
	    !checkpoint_read_head(&incoming->head, (struct bytes){incoming->data, incoming->size}))
		return NULL;
	if (checkpoint_head_alone((struct bytes){incoming->data, incoming->size}).size ==
	    incoming->size) {
		/* Others keep this room's checkpoints now, and ours would only grow stale. */
		drop(&log->usable);
		drop(&log->newest);
		drop(incoming);
	}
	move(&log->newest, incoming);
	promote_newest(log);
	return &incoming->head;
}

struct claim recovery_log_claim(const struct recovery_log *log)
{
	bool backed = log->usable.data &&
		      log->usable.head.position.record >= history_first_record(&log->history);
	return backed ? log->proven : (struct claim){0};
}

struct bytes recovery_log_gather(const struct recovery_log *log, uint32_t end)
{
	struct claim claim = recovery_log_claim(log);
	bool backs_claim = claim.proof && claim.record == end;
	uint32_t size = backs_claim ? log->usable.size : 0;
	uint32_t from = backs_claim ? log->usable.head.position.record : 0;
	struct bytes whole = history_block(
		&log->history, from - (uint32_t)min(from, LEAD_RECORDS), end,
		backs_claim ? EVIDENCE_BYTES_MAX : HISTORY_BLOCK_BYTES_MAX, sizeof size + size);
	if (whole.data) {
		struct writer front = writer_of((uint8_t *)whole.data, sizeof size + size);
		write_u32(&front, size);
		write_bytes(&front, log->usable.data, size);
	}
	return whole;
}
