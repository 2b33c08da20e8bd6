/*
 * The sending side of a bulk transfer: how fast, and which gap next.
 *
 * Mobile links lose packets without being full, so the window follows queueing delay, and loss only
 * when it is extreme. That also keeps the queue short for the live frames that share the link.
 */
#pragma once

#include "protocol/link.h"
#include "protocol/transfer.h"

struct pacer {
	uint64_t send_at_us; /* when the rate allows the next datagram */
	uint64_t swept_us;   /* when retransmissions were last given up for lost */
	uint32_t min_rtt_us;
	uint32_t window;    /* packets in flight */
	uint32_t acked;     /* the link's, when last looked at */
	uint32_t shrunk_at; /* the packet sent last before the window shrank; 0 while it doubles */
	/*
	 * Gaps below `resent` have been resent. Those below `overdue` were resent at least a
	 * timeout ago, and get another, up to `retried` so far. `maturing` becomes the next
	 * `overdue`.
	 */
	uint32_t resent, maturing, overdue, retried;
	uint32_t resends_left; /* until the next sweep */
};

struct pacer pacer_start(const struct link *link);

/* After each acknowledgement. */
void pacer_adapt(struct pacer *pacer, const struct link *link);

/* When the next datagram may go. With a full window, that is the stall time. */
uint64_t pacer_send_time(const struct pacer *pacer, const struct link *link);

/* When to repeat the last unit of a fully sent transfer, to show the receiver its gaps. */
uint64_t pacer_stall_time(const struct pacer *pacer, const struct link *link);

void pacer_note_sent(struct pacer *pacer, size_t bytes, uint32_t kbps, uint64_t now_us);

/* The first units below `sent` that must be resent now. Follow it with pacer_note_resent(). */
bool pacer_next_resend(struct pacer *pacer, const struct link *link, const struct receipt *receipt,
		       uint32_t sent, uint64_t now_us, struct range *resend);
void pacer_note_resent(struct pacer *pacer, struct range resent);

/* Keeps what is known of the link for a transfer of other units. */
void pacer_change_stream(struct pacer *pacer);
