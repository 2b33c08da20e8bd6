#include "rooms/room/engine_state.h"

/* The log and the keys that it points into are as they were, and its records have been hashed. */
static bool is_intact(const struct tx_batch *tx)
{
	unsigned frames = 0, bodies = 0;
	for (unsigned i = 0; i < tx->batch.datagram_count; i++) {
		unsigned body = tx->batch.datagrams[i].body;
		if (body == NO_BODY)
			continue;
		unsigned index = frames++;
		if (memcmp(tx->tag_jobs[index].key, tx->keys[index], TAG_KEY_BYTES) != 0)
			return false;
		if (body != bodies)
			continue;
		uint8_t digest[DIGEST_BYTES];
		memcpy(digest, tx->heads[index].anchor, DIGEST_BYTES);
		const struct slice *slices = tx->batch.bodies[bodies++].slices;
		for (unsigned slice = 0; slice < 2 && slices[slice].size; slice++) {
			struct reader records = reader_of(slices[slice].data, slices[slice].size);
			for (struct record record; record_read(&records, &record);)
				record_chain(digest, digest, record.whole);
		}
		if (memcmp(digest, tx->claims[index].digest, DIGEST_BYTES) != 0)
			return false;
	}
	return true;
}

static void seal_notices(struct unsealed_notices *notices)
{
	uint64_t tags[SEND_BATCH_MAX];
	crypto_batch_ciphers(notices->cipher_jobs, notices->encrypted_count);
	crypto_batch_tags(notices->tag_jobs, tags, notices->count);
	for (unsigned i = 0; i < notices->count; i++) {
		struct bytes covered = notices->tag_jobs[i].data;
		memcpy((uint8_t *)covered.data + covered.size, &tags[i], TAG_BYTES);
	}
	notices->count = notices->encrypted_count = 0;
}

void tx_flush(struct engine *engine)
{
	struct tx_batch *tx = &engine->tx;
	if (!tx->batch.datagram_count)
		return;

	assert_slow(is_intact(tx));
	uint64_t tags[SEND_BATCH_MAX];
	crypto_batch_tags(tx->tag_jobs, tags, tx->frames_count);
	for (unsigned i = 0; i < tx->frames_count; i++) {
		/* Copied only now: a wide load of freshly stored narrow fields stalls. */
		memcpy(&tx->heads[i], &tx->claims[i], offsetof(struct frames_head, anchor));
		tx->heads[i].tag = tags[i];
	}
	if (tx->notices.count)
		seal_notices(&tx->notices);
	tx->flushed += tx->batch.datagram_count;
	if (tx->bundles.are_in_use)
		bundles_pack(&tx->bundles, &tx->batch);
	engine->host.send(engine->host.context, &tx->batch);

	tx->batch.datagram_count = tx->batch.body_count = tx->frames_count = 0;
	tx->batch_number++;
}

static inline void make_room(struct engine *engine)
{
	if (__builtin_expect(engine->tx.batch.datagram_count == SEND_BATCH_MAX, 0))
		tx_flush(engine);
}

uint8_t *tx_buffer(struct engine *engine)
{
	make_room(engine);
	return engine->tx.others[engine->tx.batch.datagram_count];
}

void tx_send(struct engine *engine, const struct peer *to, size_t size)
{
	struct tx_batch *tx = &engine->tx;
	assert(tx->batch.datagram_count < SEND_BATCH_MAX && size <= DATAGRAM_BYTES_MAX);
	unsigned index = tx->batch.datagram_count++;
	tx->batch.datagrams[index] =
		(struct outbound){*to, tx->others[index], (uint16_t)size, NO_BODY};
}

static inline uint16_t stamps_until_seal(const struct room *room)
{
	if (room->state != ROOM_RUNNING || room_is_holding(room) || room->freeze)
		return NOT_SEALING;
	uint64_t now_us = room->engine->now_us;
	return (uint16_t)((uint32_t)(max(room->timers[TIMER_TICK], now_us) - now_us) / STAMP_US);
}

static inline struct downlink_head downlink_head(const struct room *room, struct seat *seat,
						 enum datagram_type type, uint16_t until_seal)
{
	return (struct downlink_head){
		.type = type,
		.next_report = seat->next_report,
		.next_input = seat->next_input,
		.link = link_send(&seat->link, room->engine->stamp),
		.next_frame = (uint16_t)seat_horizon(room, seat)->frame,
		.until_seal = until_seal,
	};
}

struct writer notice_begin(struct room *room)
{
	return parts_writer(tx_buffer(room->engine));
}

size_t notice_send(struct room *room, struct seat *seat, const struct writer *parts)
{
	if (!(seat->flags & SEAT_KEYED))
		return 0;
	uint8_t *datagram = parts->start - PARTS_OFFSET;
	assert(datagram == room->engine->tx.others[room->engine->tx.batch.datagram_count]);
	assert(!parts->failed);
	struct downlink_head head =
		downlink_head(room, seat, DATAGRAM_NOTICE, stamps_until_seal(room));
	memcpy(datagram, &head, sizeof head);

	struct unsealed_notices *notices = &room->engine->tx.notices;
	unsigned index = notices->count++;
	size_t covered = PARTS_OFFSET + writer_size(parts);
	notices->tag_jobs[index] =
		(struct tag_job){memcpy(notices->tag_keys[index], seat->down_key, TAG_KEY_BYTES),
				 {datagram, covered}};
	if (room->encrypted)
		notices->cipher_jobs[notices->encrypted_count++] =
			parts_cipher_job(datagram, writer_size(parts),
					 memcpy(notices->cipher_keys[index],
						seat_ciphers(room->engine, seat)->down, KEY_BYTES));
	tx_send(room->engine, &seat->peer, covered + TAG_BYTES);
	return covered + TAG_BYTES;
}

/* The proof of the last frame that ends in the span, or 0. What came from the disk gets none. */
static uint64_t prove(const struct room *room, const struct span *span)
{
	const uint8_t *key = room->checkpoints.proof_key;
	if (span->first < room->log.oldest_record)
		return 0;
	if (span->end == room->head_proof.record)
		return room->head_proof.proof;
	for (uint32_t end = span->end; end > span->first; end--)
		if (log_record(&room->log, end - 1).ends_frame)
			return proof_compute(key, end, log_digest(&room->log, end));
	return 0;
}

void frames_send(struct room *room, struct seat *seat, struct shared_payload *payload)
{
	struct tx_batch *tx = &room->engine->tx;
	struct send_batch *batch = &tx->batch;
	assert_slow(seat_is_reachable(seat) &&
		    payload->span.end <= seat_horizon(room, seat)->record);
	make_room(room->engine);
	if (payload->batch != tx->batch_number) {
		payload->batch = tx->batch_number;
		payload->body = (uint16_t)batch->body_count++;
		batch->bodies[payload->body] = payload->span.body;
		payload->until_seal = stamps_until_seal(room);
		payload->proof = room->has_standby ? prove(room, &payload->span) : 0;
	}
	batch->bodies[payload->body].users++;

	unsigned index = tx->frames_count++;
	struct frames_claim *claim = &tx->claims[index];
	struct frames_head *head = &tx->heads[index];
	claim->downlink = downlink_head(room, seat, DATAGRAM_FRAMES, payload->until_seal);
	claim->first_record = payload->span.first;
	claim->proof = payload->proof;
	memcpy(head->anchor, payload->span.before->digest, DIGEST_BYTES);
	memcpy(claim->digest, payload->span.after->digest, DIGEST_BYTES);

	if (SLOW_ASSERTS)
		memcpy(tx->keys[index], seat->down_key, TAG_KEY_BYTES);
	tx->tag_jobs[index] =
		(struct tag_job){seat->down_key, {(const uint8_t *)claim, sizeof *claim}};
	batch->datagrams[batch->datagram_count++] =
		(struct outbound){seat->peer, (const uint8_t *)head, sizeof *head, payload->body};
}
