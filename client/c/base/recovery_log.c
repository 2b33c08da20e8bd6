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

void evidence_free(struct evidence *evidence)
{
	history_free(&evidence->history);
	drop(&evidence->usable);
	drop(&evidence->newest);
	drop(&evidence->incoming);
}

void evidence_resume(struct evidence *evidence, uint32_t record, const uint8_t anchor[DIGEST_BYTES])
{
	struct history *history = &evidence->history;
	bool at_proof = record == evidence->proven.record &&
			!memcmp(anchor, evidence->proven.digest, DIGEST_BYTES);
	history_resume(history, record, anchor);
	if (!at_proof && (!history->count || evidence->proven.record >= record)) {
		evidence->proven.proof = 0;
		drop(&evidence->usable);
	}
	drop(&evidence->newest);
	drop(&evidence->incoming);
	evidence->incoming_serial = evidence->pieces_held = 0;
}

static void promote_newest(struct evidence *evidence)
{
	const struct claim *position = &evidence->newest.head.position;
	const struct history *history = &evidence->history;
	if (!evidence->newest.data)
		return;
	/* In a room that seals nothing, the checkpoint's own proof is the only one to come. */
	if (position->record == history->end_record &&
	    !memcmp(position->digest, history->digest, DIGEST_BYTES))
		evidence->proven = *position;
	if (evidence->proven.proof && position->record <= evidence->proven.record)
		move(&evidence->usable, &evidence->newest);
}

void evidence_note_proof(struct evidence *evidence, const struct run *run, uint64_t proof)
{
	evidence->proven = (struct claim){*run, evidence->history.end_record, .proof = proof};
	memcpy(evidence->proven.digest, evidence->history.digest, DIGEST_BYTES);
	promote_newest(evidence);
}

const struct checkpoint_head *evidence_take_piece(struct evidence *evidence,
						  const struct piece *piece)
{
	struct held_checkpoint *incoming = &evidence->incoming;
	if (piece->frame > evidence->incoming_serial && piece->total_size <= CHECKPOINT_BYTES_MAX) {
		drop(incoming);
		*incoming = (struct held_checkpoint){.data = malloc(piece->total_size + 1),
						     .size = piece->total_size};
		evidence->incoming_serial = piece->frame;
		evidence->pieces_held = 0;
	}
	if (!incoming->data || piece->frame != evidence->incoming_serial ||
	    piece->total_size != incoming->size || piece->index != evidence->pieces_held)
		return NULL;
	memcpy(incoming->data + (size_t)piece->index * PIECE_BYTES, piece->data.data,
	       piece->data.size);
	if (++evidence->pieces_held < piece_count(incoming->size) ||
	    !checkpoint_read_head(&incoming->head, (struct bytes){incoming->data, incoming->size}))
		return NULL;
	if (checkpoint_head_alone((struct bytes){incoming->data, incoming->size}).size ==
	    incoming->size) {
		/* Others keep this room's checkpoints now, and ours would only grow stale. */
		drop(&evidence->usable);
		drop(&evidence->newest);
		drop(incoming);
	}
	move(&evidence->newest, incoming);
	promote_newest(evidence);
	return &incoming->head;
}

struct claim evidence_claim(const struct evidence *evidence)
{
	bool backed = evidence->usable.data && evidence->usable.head.position.record >=
						       history_first_record(&evidence->history);
	return backed ? evidence->proven : (struct claim){0};
}

struct bytes evidence_gather(const struct evidence *evidence, uint32_t end)
{
	struct claim claim = evidence_claim(evidence);
	bool backs_claim = claim.proof && claim.record == end;
	uint32_t size = backs_claim ? evidence->usable.size : 0;
	uint32_t from = backs_claim ? evidence->usable.head.position.record : 0;
	struct bytes whole = history_block(
		&evidence->history, from - (uint32_t)min(from, LEAD_RECORDS), end,
		backs_claim ? EVIDENCE_BYTES_MAX : HISTORY_BLOCK_BYTES_MAX, sizeof size + size);
	if (whole.data) {
		struct writer front = writer_of((uint8_t *)whole.data, sizeof size + size);
		write_u32(&front, size);
		write_bytes(&front, evidence->usable.data, size);
	}
	return whole;
}
