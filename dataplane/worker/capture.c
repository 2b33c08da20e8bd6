#include "dataplane/worker/capture.h"

#include <assert.h>
#include <time.h>

#include "protocol/bundle.h"
#include "protocol/handshake.h"

enum { PAYLOAD_BYTES_MAX = CAPTURE_PACKET_BYTES_MAX - sizeof(struct ipv6_udp_headers) };

/* The address's own slot, or the free one where it would go. */
static struct peer_slot *slot_of(struct capture *self, const struct address *address)
{
	uint64_t halves[2], hash = address->port;
	memcpy(halves, address->ip, sizeof halves);
	for (unsigned i = 0; i < 2; i++) {
		hash = (hash ^ halves[i]) * (self->hash_key | 1);
		hash ^= hash >> 32;
	}
	for (hash = hash * (self->hash_key | 1) >> 32;; hash++) {
		struct peer_slot *slot = &self->slots[hash % PEER_SLOTS];
		if (!slot->used || memcmp(&slot->address, address, sizeof *address) == 0)
			return slot;
	}
}

static void add_peer(struct capture *self, const struct address *address)
{
	struct peer_slot *slot = slot_of(self, address);
	self->slots_used += !slot->used;
	assert(self->slots_used < PEER_SLOTS); /* or a search would never end */
	*slot = (struct peer_slot){*address, .used = true, .in_room = true};
}

static void rebuild_peers(struct capture *self, const struct engine *engine)
{
	struct address peers[SEATS_MAX];
	memset(self->slots, 0, sizeof self->slots);
	self->slots_used = 0;
	if (engine_locate_room(engine, self->room, &self->location, peers))
		for (unsigned i = 0; i < self->location.peer_count; i++)
			add_peer(self, &peers[i]);
}

static bool push(struct capture *self, enum capture_kind kind, struct bytes packet)
{
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	struct capture_item item = {
		.kind = kind,
		.size = (uint32_t)packet.size,
		.unix_us = (uint64_t)now.tv_sec * US_PER_S + (uint64_t)now.tv_nsec / 1000,
		.skipped = self->skipped,
	};
	return byte_ring_push(&self->items, (struct bytes){(const uint8_t *)&item, sizeof item},
			      packet);
}

static bool claim(struct capture *self, const struct engine *engine, unsigned core)
{
	struct room_location location = {0};
	const struct engine *nobody = NULL;
	if (!engine_locate_room(engine, self->room, &location, NULL) ||
	    !atomic_compare_exchange_strong(&self->engine, &nobody, engine))
		return false;
	self->location = location;
	rebuild_peers(self, engine);
	header_template_init(&self->headers, &self->netif,
			     (uint16_t)(self->netif.first_port + core), (struct nic_checksums){0});
	return push(self, CAPTURE_STARTED, (struct bytes){0});
}

bool capture_poll(struct capture *capture, const struct engine *engine, unsigned core)
{
	if (atomic_load(&capture->must_stop))
		return false;
	if (atomic_load(&capture->engine) != engine)
		return claim(capture, engine, core);
	return engine_locate_room(engine, capture->room, &capture->location, NULL);
}

static void swap_halves(uint8_t *pair, size_t half_size)
{
	uint8_t first[IPV6_BYTES];
	memcpy(first, pair, half_size);
	memcpy(pair, pair + half_size, half_size);
	memcpy(pair + half_size, first, half_size);
}

/* A received packet is written as a sent one and turned round, which leaves its checksums right. */
static void record(struct capture *self, const struct peer *peer, struct bytes payload,
		   bool received)
{
	uint8_t buffer[LINK_HEADER_BYTES_MAX + CAPTURE_PACKET_BYTES_MAX];
	if (payload.size > PAYLOAD_BYTES_MAX) {
		self->skipped++;
		return;
	}
	bool ipv4 = is_mapped(peer->address.ip);
	uint8_t *at = (ipv4 ? headers_write_ipv4
			    : headers_write_ipv6)(&self->headers, buffer, peer, payload.size,
						  checksum_sum(payload.data, payload.size));
	if (received) {
		uint8_t *udp = at - sizeof(struct udp_header);
		size_t address_size = ipv4 ? IPV4_BYTES : IPV6_BYTES;
		swap_halves(udp - 2 * address_size, address_size);
		swap_halves(udp, sizeof(uint16_t));
	}
	const uint8_t *packet = buffer + self->headers.link_size,
		      *end = mempcpy(at, payload.data, payload.size);
	self->skipped +=
		!push(self, CAPTURE_PACKET, (struct bytes){packet, (size_t)(end - packet)});
}

/* By what it says of itself: a datagram that will fail its tag is worth seeing too. */
static bool is_for_room(const struct capture *self, struct bytes datagram, bool otherwise)
{
	struct reader reader = reader_of(datagram.data, datagram.size);
	uint32_t word = read_u32(&reader);
	if ((uint8_t)word == DATAGRAM_UPLINK)
		return (word >> 8) - self->location.first_connection <
		       self->location.connection_count;
	struct join join;
	if ((uint8_t)word == DATAGRAM_JOIN && join_read(&join, datagram) == JOIN_OK)
		return memcmp(join.pass.instance, self->location.instance, INSTANCE_BYTES) == 0;
	return otherwise;
}

/* What is sent names no room, so a peer counts as the room's until it speaks to another. */
static void consider(struct capture *self, const struct peer *peer, struct bytes datagram,
		     bool received)
{
	struct address identity = peer_identity(peer);
	struct peer_slot *slot = slot_of(self, &identity);
	if (received)
		slot->in_room = is_for_room(self, datagram, slot->in_room);
	if (!slot->in_room)
		return;
	if (received)
		add_peer(self, &identity);
	record(self, peer, datagram, received);
}

/* A bundle may be for many rooms, so its datagrams are shown as if each had come alone. */
static void consider_packet(struct capture *self, struct peer peer, struct bytes packet,
			    bool received)
{
	struct reader bundle = bundle_open(packet);
	if (bundle.failed)
		consider(self, &peer, packet, received);
	for (struct routed_datagram next; bundle_read(&bundle, &next);) {
		peer.route = next.route;
		consider(self, &peer, next.datagram, received);
	}
}

void capture_received(struct capture *capture, const struct engine *engine,
		      const struct inbound *datagrams, unsigned count)
{
	if (atomic_load(&capture->engine) != engine)
		return;
	for (const struct inbound *datagram = datagrams; datagram < datagrams + count; datagram++) {
		if (capture->slots_used > PEER_SLOTS / 2)
			rebuild_peers(capture, engine);
		consider_packet(capture, datagram->from,
				(struct bytes){datagram->data, datagram->size}, true);
	}
}

void capture_sent(struct capture *capture, const struct engine *engine,
		  const struct send_batch *batch)
{
	if (atomic_load(&capture->engine) != engine)
		return;
	for (unsigned i = 0; i < batch->datagram_count; i++) {
		const struct outbound *datagram = &batch->datagrams[i];
		if (!datagram->to.route && !slot_of(capture, &datagram->to.address)->in_room)
			continue;
		uint8_t payload[BUNDLE_BYTES_MAX];
		size_t size = datagram->head_size;
		memcpy(payload, datagram->head, size);
		if (datagram->body != NO_BODY) {
			body_copy(payload + size, &batch->bodies[datagram->body]);
			size += batch->bodies[datagram->body].size;
		}
		consider_packet(capture, datagram->to, (struct bytes){payload, size}, false);
	}
}
