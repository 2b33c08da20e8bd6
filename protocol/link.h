/* One end of a connection: packet numbers, the replay window, and round-trip and loss estimates. */
#pragma once

#include <stdlib.h>

#include "protocol/numbers.h"

enum {
	STAMP_US = 250,
	REPLAY_WINDOW_PACKETS = 64,
	/* Every connection crosses its 16-bit wraps within seconds, so a mistake there shows. */
	LINK_ORIGIN = 65500,
	/* A join may have waited for a retry, so it makes only a rough first sample. */
	FIRST_RTT_US_MAX = 300000,
	LOSS_ONE = 65536,
	LOSS_MEMORY_PACKETS = 128,
};

/* A client joins again before this, so a packet number is never used twice under one key. */
#define LINK_PACKETS_MAX UINT32_C(0xf0000000)

/* As it stands in every datagram of a connection. */
struct link_head {
	uint32_t packet;
	uint16_t highest, received; /* the low bits of the sender's counts */
	uint16_t stamp;             /* the sender's clock */
	uint16_t echo;              /* the newest stamp it has seen, plus the time since */
};

struct link {
	uint64_t seen;              /* bit i: packet `highest - i` has arrived */
	uint32_t highest, received; /* of the peer's packets */
	uint32_t sent;
	uint32_t acked, delivered; /* the peer's `highest` and `received` */
	uint32_t rtt_us, jitter_us;
	uint16_t stamp_offset;
	uint16_t loss; /* of our recent packets, out of LOSS_ONE */
};

enum arrival_order { ARRIVAL_REPLAYED, ARRIVAL_LATE, ARRIVAL_NEWEST };

static inline struct link link_start(uint64_t rtt_us)
{
	return (struct link){
		.seen = UINT64_MAX,
		.highest = LINK_ORIGIN,
		.received = LINK_ORIGIN,
		.sent = LINK_ORIGIN,
		.acked = LINK_ORIGIN,
		.delivered = LINK_ORIGIN,
		.rtt_us = (uint32_t)min(rtt_us, FIRST_RTT_US_MAX),
	};
}

static inline uint16_t stamp_of(uint64_t now_us)
{
	return (uint16_t)(now_us / STAMP_US);
}

static inline struct link_head link_send(struct link *link, uint16_t stamp)
{
	return (struct link_head){++link->sent, (uint16_t)link->highest, (uint16_t)link->received,
				  stamp, (uint16_t)(stamp + link->stamp_offset)};
}

static inline uint32_t link_in_flight(const struct link *link)
{
	return link->sent - link->acked;
}

/* A moving average. A packet that was counted lost and then arrives is credited back. */
static inline uint16_t loss_update(uint16_t loss, int sent, int arrived)
{
	if (sent > LOSS_MEMORY_PACKETS) {
		arrived = arrived * LOSS_MEMORY_PACKETS / sent;
		sent = LOSS_MEMORY_PACKETS;
	}
	int next = loss * (LOSS_MEMORY_PACKETS - sent) / LOSS_MEMORY_PACKETS +
		   (sent - arrived) * (LOSS_ONE / LOSS_MEMORY_PACKETS);
	return (uint16_t)(next < 0 ? 0 : next < LOSS_ONE ? next : LOSS_ONE - 1);
}

static inline void link_learn(struct link *link, const struct link_head *head, uint16_t stamp)
{
	uint16_t sent = (uint16_t)(head->highest - link->acked);
	uint16_t arrived = (uint16_t)(head->received - link->delivered);
	if (!sent || sent > link_in_flight(link))
		return;
	link->acked += sent;
	link->delivered += arrived;
	link->loss = loss_update(link->loss, sent, arrived);

	int sample_us = distance16(stamp, head->echo) * STAMP_US;
	sample_us = sample_us < 0 ? 0 : sample_us;
	if (is_rare(link->acked - sent == LINK_ORIGIN))
		link->rtt_us = (uint32_t)sample_us;
	int error_us = sample_us - (int)link->rtt_us;
	link->rtt_us += (uint32_t)(error_us / 8);
	link->jitter_us += (uint32_t)((abs(error_us) - (int)link->jitter_us) / 8);
}

/* For an authenticated datagram only. */
static inline enum arrival_order link_receive(struct link *link, const struct link_head *head,
					      uint16_t stamp)
{
	if (is_rare(head->packet <= link->highest)) {
		uint32_t age = link->highest - head->packet;
		if (age >= REPLAY_WINDOW_PACKETS || link->seen >> age & 1)
			return ARRIVAL_REPLAYED;
		link->seen |= UINT64_C(1) << age;
		link->received++;
		return ARRIVAL_LATE;
	}
	uint32_t lead = head->packet - link->highest;
	link->seen = (lead < REPLAY_WINDOW_PACKETS ? link->seen << lead : 0) | 1;
	link->highest = head->packet;
	link->received++;
	link->stamp_offset = (uint16_t)(head->stamp - stamp);
	link_learn(link, head, stamp);
	return ARRIVAL_NEWEST;
}

/* One loss keeps this true for about 150 packets, so at a few percent it stays true. */
static inline bool link_is_lossy(const struct link *link)
{
	return link->loss >= LOSS_ONE / LOSS_MEMORY_PACKETS / 4;
}

/* How long an answer may take before its cause counts as lost. */
static inline uint64_t link_timeout_us(const struct link *link)
{
	return link->rtt_us + 4 * (uint64_t)link->jitter_us + 10000;
}
