#include "rooms/room/engine_state.h"

void tx_flush(struct engine *engine)
{
	struct tx_batch *tx = &engine->tx;
	if (!tx->batch.datagram_count)
		return;

	uint64_t tags[SEND_BATCH_MAX];
	hash_batch_tags(tx->tag_jobs, tags, tx->frames_count);
	for (unsigned i = 0; i < tx->frames_count; i++) {
		/* Copied only now: a wide load of fields that were just stored one by one stalls.
		 */
		memcpy(&tx->heads[i], &tx->claims[i], offsetof(struct frames_head, anchor));
		tx->heads[i].tag = tags[i];
	}
	engine->host.send(engine->host.context, &tx->batch);

	tx->flushed += tx->batch.datagram_count;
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
	unsigned index = tx->batch.datagram_count++;
	tx->batch.datagrams[index] =
		(struct outbound){*to, tx->others[index], (uint16_t)size, NO_BODY};
}

static inline uint16_t stamps_until_seal(const struct room *room)
{
	if (room->state != ROOM_RUNNING || room->holding || room->frozen)
		return NOT_SEALING;
	uint64_t now_us = room->engine->now_us;
	return (uint16_t)((uint32_t)(max(room->tick_at_us, now_us) - now_us) / STAMP_US);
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
	struct downlink_head head =
		downlink_head(room, seat, DATAGRAM_NOTICE, stamps_until_seal(room));
	memcpy(datagram, &head, sizeof head);
	size_t size = parts_seal(datagram, writer_size(parts), seat->down_key,
				 room->encrypted ? seat_detail(room, seat)->down_cipher : NULL);
	tx_send(room->engine, &seat->peer, size);
	return size;
}

void frames_send(struct room *room, struct seat *seat, struct shared_payload *payload)
{
	struct tx_batch *tx = &room->engine->tx;
	struct send_batch *batch = &tx->batch;
	make_room(room->engine);
	if (payload->batch != tx->batch_number) {
		payload->batch = tx->batch_number;
		payload->body = (uint16_t)batch->body_count++;
		batch->bodies[payload->body] = payload->span.body;
		payload->until_seal = stamps_until_seal(room);
		payload->proof = room->has_standby ? checkpoints_prove(room, &payload->span) : 0;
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

	tx->tag_jobs[index] =
		(struct tag_job){seat->down_key, {(const uint8_t *)claim, sizeof *claim}};
	batch->datagrams[batch->datagram_count++] =
		(struct outbound){seat->peer, (const uint8_t *)head, sizeof *head, payload->body};
}
