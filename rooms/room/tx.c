#include "rooms/room/engine_state.h"

void outbox_flush(struct engine *engine)
{
	struct outbox *outbox = &engine->outbox;
	if (!outbox->batch.datagram_count)
		return;

	uint64_t tags[SEND_BATCH_MAX];
	lanes_tag(outbox->tag_jobs, tags, outbox->frames_count);
	for (unsigned i = 0; i < outbox->frames_count; i++) {
		/* Copied only now: a wide load of fields that were just stored one by one stalls.
		 */
		memcpy(&outbox->heads[i], &outbox->claims[i], offsetof(struct frames_head, anchor));
		outbox->heads[i].tag = tags[i];
	}
	engine->host.send(engine->host.context, &outbox->batch);

	outbox->flushed += outbox->batch.datagram_count;
	outbox->batch.datagram_count = outbox->batch.body_count = outbox->frames_count = 0;
	outbox->batch_number++;
}

static inline void make_room(struct engine *engine)
{
	if (__builtin_expect(engine->outbox.batch.datagram_count == SEND_BATCH_MAX, 0))
		outbox_flush(engine);
}

uint8_t *outbox_buffer(struct engine *engine)
{
	make_room(engine);
	return engine->outbox.others[engine->outbox.batch.datagram_count];
}

void outbox_send(struct engine *engine, const struct peer *to, size_t size)
{
	struct outbox *outbox = &engine->outbox;
	unsigned index = outbox->batch.datagram_count++;
	outbox->batch.datagrams[index] =
		(struct outbound){*to, outbox->others[index], (uint16_t)size, NO_BODY};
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
	return parts_writer(outbox_buffer(room->engine));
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
	outbox_send(room->engine, &seat->peer, size);
	return size;
}

void frames_send(struct room *room, struct seat *seat, struct parcel *parcel)
{
	struct outbox *outbox = &room->engine->outbox;
	struct send_batch *batch = &outbox->batch;
	make_room(room->engine);
	if (parcel->batch != outbox->batch_number) {
		parcel->batch = outbox->batch_number;
		parcel->body = (uint16_t)batch->body_count++;
		batch->bodies[parcel->body] = parcel->span.body;
		parcel->until_seal = stamps_until_seal(room);
		parcel->proof = room->has_standby ? checkpoints_prove(room, &parcel->span) : 0;
	}
	batch->bodies[parcel->body].users++;

	unsigned index = outbox->frames_count++;
	struct frames_claim *claim = &outbox->claims[index];
	struct frames_head *head = &outbox->heads[index];
	claim->downlink = downlink_head(room, seat, DATAGRAM_FRAMES, parcel->until_seal);
	claim->first_record = parcel->span.first;
	claim->proof = parcel->proof;
	memcpy(head->anchor, parcel->span.before->digest, DIGEST_BYTES);
	memcpy(claim->digest, parcel->span.after->digest, DIGEST_BYTES);

	outbox->tag_jobs[index] =
		(struct tag_job){seat->down_key, {(const uint8_t *)claim, sizeof *claim}};
	batch->datagrams[batch->datagram_count++] =
		(struct outbound){seat->peer, (const uint8_t *)head, sizeof *head, parcel->body};
}
