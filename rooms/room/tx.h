/* Datagrams on their way to the host, gathered so that they are tagged and sent in batches. */
#pragma once

#include "protocol/datagram.h"
#include "rooms/log/log.h"
#include "rooms/room/bundles.h"

struct room;
struct seat;

/*
 * A core makes full datagrams faster than a link takes them, so a room sends about this many in a
 * turn, and then gives a link of 10 Gbit/s the time to empty its ring.
 */
enum { TURN_DATAGRAMS = 256, TURN_GAP_US = 256 };

/* Seats that are sent one payload share its body. */
struct shared_payload {
	struct span span;
	uint64_t batch; /* the batch in which it has the index `body`; 0 for none */
	uint16_t body, until_seal;
	uint64_t proof;
};

/* NOTICEs that are yet to be encrypted and tagged, with copies of their keys. */
struct unsealed_notices {
	unsigned count, encrypted_count;
	struct tag_job tag_jobs[SEND_BATCH_MAX];
	struct cipher_job cipher_jobs[SEND_BATCH_MAX];
	uint8_t tag_keys[SEND_BATCH_MAX][TAG_KEY_BYTES], cipher_keys[SEND_BATCH_MAX][KEY_BYTES];
};

struct tx_batch {
	uint64_t batch_number; /* from 1 */
	uint64_t flushed;      /* datagrams, ever */
	unsigned frames_count;
	struct send_batch batch;
	struct tag_job tag_jobs[SEND_BATCH_MAX];
	struct frames_claim claims[SEND_BATCH_MAX];
	struct frames_head heads[SEND_BATCH_MAX];
	uint8_t keys[SEND_BATCH_MAX][TAG_KEY_BYTES]; /* copies, for an assertion */
	struct unsealed_notices notices;
	uint8_t others[SEND_BATCH_MAX][DATAGRAM_BYTES_MAX];
	struct bundles bundles;
};

/* Must come before the log or a seat's keys change, as waiting datagrams point into both. */
void tx_flush(struct engine *engine);

/* Space for any one datagram, to be followed by tx_send(). */
uint8_t *tx_buffer(struct engine *engine);
void tx_send(struct engine *engine, const struct peer *to, size_t size);

/* A NOTICE: add parts to the writer, with no other sending in between. Returns its size. */
struct writer notice_begin(struct room *room);
size_t notice_send(struct room *room, struct seat *seat, const struct writer *parts);

void frames_send(struct room *room, struct seat *seat, struct shared_payload *payload);

static inline uint64_t tx_total(const struct tx_batch *tx)
{
	return tx->flushed + tx->batch.datagram_count;
}

/* For a turn that began when tx_total() was `began`. */
static inline bool tx_turn_is_over(const struct tx_batch *tx, uint64_t began)
{
	return tx_total(tx) - began >= TURN_DATAGRAMS;
}

static inline void payload_pack(struct shared_payload *payload, const struct log *log,
				uint32_t first, uint32_t limit)
{
	log_span(log, first, limit, &payload->span);
	payload->batch = 0;
}
