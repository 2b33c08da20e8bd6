#include "client/c/base/attempt.h"

#include <assert.h>
#include <sodium.h>
#include <stdlib.h>

#include "protocol/datagram.h"

enum {
	HURRIED_JOINS = 3,
	JOINS_PER_ADDRESS = 2,
	/* An address that did answer is given this many before the others are tried again. */
	JOINS_UNANSWERED_MAX = 16,
};

static void start_exchange(struct attempt *attempt)
{
	randombytes_buf(attempt->handshake.join.nonce, NONCE_BYTES);
	memset(attempt->handshake.join.cookie, 0, COOKIE_BYTES);
	attempt->challenged_us = attempt->sent_unanswered = 0;
}

void attempt_begin(struct attempt *attempt, uint64_t at_us, unsigned quick_joins)
{
	attempt_end(attempt);
	start_exchange(attempt);
	attempt->active = attempt->node.count > 0;
	attempt->address = attempt->sent = 0;
	attempt->send_at_us = at_us;
	attempt->quick_joins = quick_joins;
	/* An address that does not work must not use up the quick ones. */
	backoff_reset(&attempt->backoff,
		      (unsigned)max(quick_joins, JOINS_PER_ADDRESS * attempt->node.count));
}

void attempt_end(struct attempt *attempt)
{
	free((void *)attempt->evidence.data);
	attempt->evidence = (struct bytes){0};
	attempt->summons.wanted = 0;
	attempt->silent_us = attempt->challenged_us = attempt->refused_us = 0;
	attempt->active = attempt->other_version = false;
}

/* Each address has its own nonce, so an answer tells which of them works. */
static void choose_address(struct attempt *attempt, unsigned address)
{
	attempt->handshake.join.nonce[0] = (uint8_t)address;
	attempt->address = address;
}

bool attempt_take_turn(struct attempt *attempt, bool other_answers, uint64_t now_us)
{
	if (!attempt->active || now_us < attempt->send_at_us)
		return false;
	if (attempt->challenged_us && attempt->node.count > 1 &&
	    attempt->sent_unanswered > JOINS_UNANSWERED_MAX)
		start_exchange(attempt);
	if (!attempt->challenged_us)
		choose_address(attempt, attempt->sent / JOINS_PER_ADDRESS % attempt->node.count);
	assert(attempt->address < attempt->node.count);
	/* Counted as planned, since an app that was suspended has not been asking. */
	if (attempt->sent_unanswered++)
		attempt->silent_us += attempt->send_at_us - attempt->sent_us;
	attempt->sent++;
	attempt->sent_us = now_us;
	attempt->send_at_us = now_us + backoff_next_us(&attempt->backoff,
						       other_answers && !attempt->challenged_us);
	return true;
}

void attempt_hurry(struct attempt *attempt, uint64_t now_us)
{
	backoff_reset(&attempt->backoff, HURRIED_JOINS);
	attempt->send_at_us = min(attempt->send_at_us, now_us + JOIN_RETRY_US);
}

static bool is_signed(struct attempt *attempt, struct bytes datagram, struct reader *fields)
{
	if (attempt->challenged_us)
		return handshake_open(&attempt->handshake, datagram, fields);
	for (unsigned address = 0; address < attempt->node.count; address++) {
		choose_address(attempt, address);
		if (handshake_open(&attempt->handshake, datagram, fields))
			return true;
	}
	return false;
}

bool attempt_open(struct attempt *attempt, struct bytes datagram, struct reader *fields,
		  uint64_t now_us)
{
	if (!attempt->active || !is_signed(attempt, datagram, fields))
		return false;
	attempt->silent_us = attempt->sent_unanswered = 0;
	attempt->other_version = false;
	if (datagram.data[0] != DATAGRAM_CHALLENGE)
		return true;
	read_into(fields, attempt->handshake.join.cookie, COOKIE_BYTES);
	if (!attempt->challenged_us) {
		attempt->challenged_us = max(now_us, 1);
		attempt->send_at_us = attempt->sent = 0;
		backoff_reset(&attempt->backoff, attempt->quick_joins);
	}
	return true;
}

void attempt_take_versions(struct attempt *attempt, struct bytes datagram)
{
	uint8_t nonce[NONCE_BYTES];
	/* The first byte only tells the node's addresses apart. */
	if (attempt->active && versions_exclude_ours(nonce, datagram) &&
	    !sodium_memcmp(nonce + 1, attempt->handshake.join.nonce + 1, NONCE_BYTES - 1))
		attempt->other_version = true;
}

size_t attempt_write_evidence(struct attempt *attempt, uint8_t *datagram)
{
	struct summons *summons = &attempt->summons;
	if (!summons->wanted)
		return 0;
	uint32_t index = summons->first_piece + lowest_bit(summons->wanted);
	summons->wanted &= summons->wanted - 1;
	if (index < piece_count(attempt->evidence.size))
		return evidence_write(datagram, &attempt->handshake, summons->record,
				      attempt->evidence, index);
	summons->wanted = 0;
	return 0;
}

uint64_t attempt_deadline(const struct attempt *attempt)
{
	return !attempt->active ? NEVER : attempt->summons.wanted ? 0 : attempt->send_at_us;
}
