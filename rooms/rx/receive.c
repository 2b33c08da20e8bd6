#include "rooms/rx/receive.h"

#include "rooms/lockstep/desyncs.h"
#include "rooms/migration/takeover.h"
#include "rooms/rx/internal.h"
#include "rooms/state/state_room.h"

enum { STALL_MS = 500 };

struct rx_batch {
	unsigned uplink_count, other_count;
	struct inbound *uplinks[RECEIVE_BATCH_MAX], *others[RECEIVE_BATCH_MAX];
	struct seat *seats[RECEIVE_BATCH_MAX];
	struct tag_job jobs[RECEIVE_BATCH_MAX];
};

static inline void sort(struct engine *engine, struct rx_batch *batch, struct inbound *datagram)
{
	if (datagram->size < UPLINK_BYTES_MIN) {
		engine_drop(engine, DROP_MALFORMED);
		return;
	}
	uint32_t word = first_word(datagram);
	if (__builtin_expect(
		    (uint8_t)word != DATAGRAM_UPLINK || datagram->size > DATAGRAM_BYTES_MAX, 0)) {
		batch->others[batch->other_count++] = datagram;
		return;
	}
	if (word >> 8 >= engine->config.max_seats) {
		engine_drop(engine, DROP_UNKNOWN_CONNECTION);
		return;
	}
	struct seat *seat = &engine->seats[word >> 8];
	unsigned index = batch->uplink_count++;
	batch->uplinks[index] = datagram;
	batch->seats[index] = seat;
	batch->jobs[index] =
		(struct tag_job){seat->up_key, {datagram->data, datagram->size - TAG_BYTES}};
}

static inline void note_acknowledgement(struct engine *engine, struct seat *seat, uint32_t next)
{
	if (next <= seat->acked || next > seat->sent)
		return;
	if (__builtin_expect(engine->now_ms - seat->progress_ms > STALL_MS, 0))
		uplink_note_stall(&engine->rooms[seat->room], seat, STALL_MS);
	seat->acked = next;
	seat->progress_ms = engine->now_ms;
}

/* Many games report a hash each tick. Any other reports are left in `parts`, for the slow path. */
static inline void stage_lone_hash(struct seat *seat, struct reader *parts)
{
	struct reader rest = *parts;
	struct part part, item;
	if (!read_part(&rest, &part) || !reports_skip_known(seat, &part.body))
		return;
	if (read_part(&part.body, &item)) {
		if (item.kind != REPORT_HASH || reader_left(&part.body) ||
		    seat->flags & (SEAT_HASH_STAGED | SEAT_SPECTATING))
			return;
		desyncs_stage(seat, &item.body);
		seat->next_report++;
	}
	*parts = rest;
}

static inline void accept_uplink(struct engine *engine, struct seat *seat, struct inbound *datagram)
{
	/* An earlier datagram of the batch may have ended the connection. */
	if (__builtin_expect(!(seat->flags & SEAT_KEYED), 0)) {
		engine_drop(engine, DROP_UNKNOWN_CONNECTION);
		return;
	}
	struct uplink_head head;
	memcpy(&head, datagram->data, sizeof head);
	enum arrival_order arrival = link_receive(&seat->link, &head.link, engine->stamp);
	if (__builtin_expect(arrival == ARRIVAL_REPLAYED, 0)) {
		engine_drop(engine, DROP_REPLAYED);
		return;
	}
	size_t parts_size = datagram->size - UPLINK_BYTES_MIN;
	struct reader parts = reader_of(datagram->data + PARTS_OFFSET, parts_size);

	/* Nearly every datagram is acknowledgements and inputs, which need only the seat. */
	if (seat->state == SEAT_CONNECTED) {
		seat->heard_ms = engine->now_ms;
		note_acknowledgement(engine, seat, head.next_record);
		struct part part;
		if (parts_size && *parts.at == PART_INPUTS && read_part(&parts, &part))
			inputs_receive(engine, seat, read_rest(&part.body));
		if (reader_left(&parts) && *parts.at == PART_REPORTS && arrival == ARRIVAL_NEWEST)
			stage_lone_hash(seat, &parts);
	}
	bool moved = memcmp(&seat->peer, &datagram->from, sizeof seat->peer) != 0;
	if (__builtin_expect(reader_left(&parts) || parts.failed || moved || !seat_is_playing(seat),
			     0))
		uplink_handle(&engine->rooms[seat->room], seat, parts,
			      arrival == ARRIVAL_NEWEST ? &datagram->from : NULL);
}

/* Keeps the uplinks whose tags are good, and decrypts them. */
static inline void open_uplinks(struct engine *engine, struct rx_batch *batch)
{
	uint64_t expected[RECEIVE_BATCH_MAX], tag;
	struct cipher_job ciphers[RECEIVE_BATCH_MAX];
	unsigned kept = 0, encrypted = 0;
	crypto_batch_tags(batch->jobs, expected, batch->uplink_count);
	for (unsigned i = 0; i < batch->uplink_count; i++) {
		struct inbound *datagram = batch->uplinks[i];
		struct seat *seat = batch->seats[i];
		memcpy(&tag, datagram->data + datagram->size - TAG_BYTES, sizeof tag);
		if (__builtin_expect(!(seat->flags & SEAT_KEYED) || tag != expected[i], 0)) {
			engine_drop(engine, seat->flags & SEAT_KEYED ? DROP_BAD_TAG
								     : DROP_UNKNOWN_CONNECTION);
			continue;
		}
		batch->uplinks[kept] = datagram;
		batch->seats[kept++] = seat;
		if (seat->flags & SEAT_ENCRYPTED)
			ciphers[encrypted++] =
				parts_cipher_job(datagram->data, datagram->size - UPLINK_BYTES_MIN,
						 engine->ciphers[first_word(datagram) >> 8].up);
	}
	batch->uplink_count = kept;
	crypto_batch_ciphers(ciphers, encrypted);
}

static void handle_other(struct engine *engine, const struct inbound *datagram)
{
	uint8_t type = datagram->size > DATAGRAM_BYTES_MAX ? 0 : datagram->data[0];
	if (type == DATAGRAM_JOIN)
		admission_join(engine, datagram);
	else if (type == DATAGRAM_EVIDENCE)
		takeover_take_evidence(engine, datagram, admission_join);
	else if (type == DATAGRAM_PING)
		admission_ping(engine, datagram);
	else
		engine_drop(engine, DROP_MALFORMED);
}

static void prefetch_for_edits(const struct engine *engine, const struct rx_batch *batch)
{
	for (unsigned i = 0; i < batch->uplink_count; i++) {
		const struct seat *seat = batch->seats[i];
		if (seat->in_state_room && seat->flags & SEAT_KEYED)
			state_room_prefetch(&engine->rooms[seat->room], seat);
	}
}

/* Leaves the bundles among them in `bundles`, and gives their number. */
static unsigned receive_datagrams(struct engine *engine, struct inbound *datagrams, unsigned count,
				  struct inbound **bundles)
{
	unsigned bundle_count = 0;
	struct rx_batch batch;
	batch.uplink_count = batch.other_count = 0;

	for (unsigned i = 0; i < count; i++)
		sort(engine, &batch, &datagrams[i]);
	if (engine->state_room_count)
		prefetch_for_edits(engine, &batch);
	if (batch.uplink_count)
		open_uplinks(engine, &batch);
	for (unsigned i = 0; i < batch.uplink_count; i++)
		accept_uplink(engine, batch.seats[i], batch.uplinks[i]);
	/* Last, because a join changes keys under which tags above were computed. */
	for (unsigned i = 0; i < batch.other_count; i++) {
		if (bundles && batch.others[i]->data[0] == DATAGRAM_BUNDLE)
			bundles[bundle_count++] = batch.others[i];
		else
			handle_other(engine, batch.others[i]);
	}
	return bundle_count;
}

static void receive_bundles(struct engine *engine, struct inbound **bundles, unsigned bundle_count)
{
	struct inbound datagrams[RECEIVE_BATCH_MAX];
	unsigned count = 0;
	engine->tx.bundles.are_in_use = true;
	for (struct inbound **packet = bundles; packet < bundles + bundle_count; packet++) {
		struct reader bundle =
			bundle_open((struct bytes){(*packet)->data, (*packet)->size});
		for (struct routed_datagram next; bundle_read(&bundle, &next);) {
			datagrams[count] = (struct inbound){(uint8_t *)next.datagram.data,
							    next.datagram.size, (*packet)->from};
			datagrams[count++].from.route = next.route;
			if (count == RECEIVE_BATCH_MAX) {
				receive_datagrams(engine, datagrams, count, NULL);
				count = 0;
			}
		}
		if (bundle.failed)
			engine_drop(engine, DROP_MALFORMED);
	}
	receive_datagrams(engine, datagrams, count, NULL);
}

void receive_batch(struct engine *engine, struct inbound *datagrams, unsigned count)
{
	struct inbound *bundles[RECEIVE_BATCH_MAX];
	unsigned bundle_count = receive_datagrams(engine, datagrams, count, bundles);
	if (bundle_count)
		receive_bundles(engine, bundles, bundle_count);
}

void receive_takeover_decision(struct engine *engine, enum takeover_decision decision,
			       const struct ipc_room_node *message)
{
	takeover_take_decision(engine, decision, message, admission_join);
}
