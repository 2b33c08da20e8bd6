/*
 * The same match over ENet's reliable channel, at its best: every host is serviced when a packet
 * arrives and each millisecond, all that is queued leaves at once, and nothing is throttled.
 */
#include <enet/enet.h>
#include <err.h>

#include "protocol/numbers.h"
#include "tests/bench/link/enet_network.h"

enum { FRAME_CAPACITY = 64 * 1024 };

struct enet_seat {
	ENetHost *host;
	ENetPeer *relay;
	uint64_t input_at_us;
	uint32_t inputs_sent, next_frame;
};

struct enet_match {
	struct enet_seat seats[SEATS];
	ENetHost *relay;
	uint64_t started_us; /* when frame 0 is sealed; NEVER until all have joined */
	uint8_t buffer[FRAME_CAPACITY];
	struct writer entries; /* of the next frame, encoded as tickrelay's are */
};

static void tune(ENetPeer *peer)
{
	enet_peer_throttle_configure(peer, ENET_PEER_PACKET_THROTTLE_INTERVAL,
				     ENET_PEER_PACKET_THROTTLE_SCALE, 0);
	enet_peer_timeout(peer, 0, MATCH_LIMIT_S * 1000, MATCH_LIMIT_S * 1000);
}

/* Services a host, which also flushes it. False when it has no more packets to give. */
static bool receive(ENetHost *host, ENetEvent *event)
{
	while (enet_host_service(host, event, 0) > 0) {
		if (event->type == ENET_EVENT_TYPE_RECEIVE)
			return true;
		if (event->type == ENET_EVENT_TYPE_DISCONNECT)
			errx(2, "ENet gave up a connection");
		tune(event->peer);
	}
	return false;
}

static ENetPacket *reliable(const void *data, size_t size)
{
	return enet_packet_create(data, size, ENET_PACKET_FLAG_RELIABLE);
}

static uint64_t seal_time(const struct enet_match *match, uint32_t frame)
{
	return match->started_us == NEVER ? NEVER : match->started_us + SECONDS(frame) / TICK_HZ;
}

static void seal(struct enet_match *match)
{
	uint32_t frame = network.frames_sealed++;
	if (frame == FIRST_FRAME || frame == END_FRAME)
		for (unsigned seat = 0; seat < SEATS; seat++)
			trial_note_uplink(network.trial, &network.up[seat],
					  frame == FIRST_FRAME ? -1 : 1);
	if (match->entries.failed)
		errx(2, "a frame for ENet outgrew its buffer");
	enet_host_broadcast(match->relay, 0, reliable(match->buffer, writer_size(&match->entries)));
	enet_host_flush(match->relay);
	match->entries = writer_of(match->buffer, sizeof match->buffer);
}

static void run_relay(struct enet_match *match)
{
	for (ENetEvent event; receive(match->relay, &event); enet_packet_destroy(event.packet))
		input_entry_write(&match->entries, event.peer->address.port, 0,
				  (struct bytes){event.packet->data, event.packet->dataLength});
	if (match->started_us == NEVER && match->relay->connectedPeers == SEATS) {
		match->started_us = network.now_us;
		network_impair(&network.trial->link);
	}
	if (network.now_us >= seal_time(match, network.frames_sealed))
		seal(match);
}

static void run_seat(struct enet_match *match, unsigned number)
{
	struct enet_seat *seat = &match->seats[number];
	if (network.now_us >= seat->input_at_us) {
		seat->input_at_us += TICK_US;
		struct input_head input = {.count = seat->inputs_sent++, .sent_us = network.now_us};
		if (seat->next_frame)
			enet_peer_send(seat->relay, 0, reliable(&input, sizeof input));
	}
	for (ENetEvent event; receive(seat->host, &event); enet_packet_destroy(event.packet)) {
		tickrelay_frame frame = {seat->next_frame++,
					 {event.packet->data, event.packet->dataLength}};
		trial_note_frame(network.trial, number, frame, seal_time(match, frame.number),
				 network.now_us);
	}
}

static uint64_t next_moment(const struct enet_match *match)
{
	uint64_t next_us = min(network_deadline(), MS(network.now_us / US_PER_MS + 1));
	for (unsigned seat = 0; seat < SEATS; seat++)
		next_us = min(next_us, match->seats[seat].input_at_us);
	return min(next_us, seal_time(match, network.frames_sealed));
}

static bool is_over(const struct enet_match *match)
{
	bool over = network.frames_sealed > END_FRAME;
	for (unsigned seat = 0; over && seat < SEATS; seat++)
		over = match->seats[seat].next_frame >= END_FRAME;
	return over || network.now_us > SECONDS(MATCH_LIMIT_S);
}

void play_enet(struct trial *trial, uint64_t seed)
{
	struct enet_match match = {.started_us = NEVER};
	match.entries = writer_of(match.buffer, sizeof match.buffer);
	network_open(trial, seed);
	for (struct enet_seat *seat = match.seats; seat < match.seats + SEATS; seat++) {
		seat->host = enet_host_create(NULL, 1, 1, 0, 0);
		seat->relay = enet_host_connect(seat->host, &(ENetAddress){0, RELAY_SOCKET}, 1, 0);
		seat->input_at_us =
			network.now_us + input_phase_us(seed, (unsigned)(seat - match.seats));
	}
	match.relay = enet_host_create(NULL, SEATS, 1, 0, 0);
	if (network.socket_count != SEATS + 1)
		errx(2, "this libenet binds its own socket calls, so the link cannot be simulated");

	for (; !is_over(&match); network.now_us = next_moment(&match)) {
		run_relay(&match);
		for (unsigned seat = 0; seat < SEATS; seat++)
			run_seat(&match, seat);
	}
	for (unsigned seat = 0; seat < SEATS; seat++)
		enet_host_destroy(match.seats[seat].host);
	enet_host_destroy(match.relay);
	network_close();
}
