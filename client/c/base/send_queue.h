/* Numbered items that are sent again and again until the relay acknowledges them. */
#pragma once

#include "protocol/datagram.h"

enum { SEND_QUEUE_BYTES = 16 * 1024, KEPT_BYTES_MIN = 16 * 1024 };

struct send_queue {
	uint16_t first_sequence;
	unsigned count;
	unsigned sent;             /* items that have been sent at least once */
	unsigned position;         /* the next item of the current pass */
	uint64_t waiting_since_us; /* for the oldest item's acknowledgement */
	size_t size;
	/* Acknowledged items stay before the others, as a relay may crash before it logs them. */
	unsigned kept_count;
	size_t kept_size;
	uint8_t items[2 * KEPT_BYTES_MIN +
		      2 * SEND_QUEUE_BYTES]; /* parts, as they go on the wire */
};

/* The item's body is `head` then `tail`. False if the queue is full. */
bool send_queue_push(struct send_queue *queue, uint8_t kind, struct bytes head, struct bytes tail);

/* Drops the first `count` items, unless fewer were ever sent. */
void send_queue_acknowledge(struct send_queue *queue, unsigned count, uint64_t now_us);

/* Makes `sequence` the first item to send, going back to kept ones if need be. */
void send_queue_seek(struct send_queue *queue, uint16_t sequence);
void send_queue_clear(struct send_queue *queue);

/* Whether all unacknowledged items are of that kind. */
bool send_queue_has_only(const struct send_queue *queue, uint8_t kind);

/*
 * Starts a pass. It repeats all unacknowledged items if they are overdue, if the link loses
 * packets, or if they fit one datagram and cannot wait; otherwise it carries only the new ones.
 */
void send_queue_begin_pass(struct send_queue *queue, const struct link *link, bool can_wait,
			   uint64_t now_us);

/* Writes one part with as many of the pass's items as fit, up to item `limit`. */
void send_queue_write(struct send_queue *queue, struct writer *parts, enum part_kind kind,
		      unsigned limit);
