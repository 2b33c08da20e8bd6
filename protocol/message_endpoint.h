/* One end of a seat's three channels: what goes into a MAIL part, and when. Both ends are alike. */
#pragma once

#include "protocol/message_stream.h"
#include "protocol/pacer.h"

struct message_endpoint {
	uint32_t edition; /* changes when the channels start over */
	uint32_t period_us, kbps;
	uint32_t latest_serial;
	uint64_t send_at_us, repeat_at_us;
	uint64_t sent_us;
	bool left_over; /* something waits for the pacer */
	bool start_over_owed, query_owed;
	bool recovering; /* each MAIL starts with RECOVERY */
	bool receipt_owed[RELIABLE_CHANNELS];
	uint8_t turn;
	uint32_t bytes_unanswered;
	struct pacer pacer;
	struct message_queue latest;
	struct message_receiver in[RELIABLE_CHANNELS];
	struct message_sender out[RELIABLE_CHANNELS];
};

/* At each connection. All that is unacknowledged is due at once. */
void message_endpoint_connect(struct message_endpoint *end, const struct link *link,
			      uint32_t period_us, uint32_t kbps);

/* `arrivals` is the store that pieces were taken into. */
void message_endpoint_clear(struct message_endpoint *end, struct message_store *store,
			    struct message_store *arrivals);

static inline void message_endpoint_send_by(struct message_endpoint *end, uint64_t due_us)
{
	end->send_at_us = min(end->send_at_us, due_us);
}

/* After any piece, new or not. */
void message_endpoint_note_piece(struct message_endpoint *end, enum channel channel,
				 const struct message_piece *piece, uint64_t now_us);

/* After a message is processed. Mostly the tick's datagram is in time. */
void message_endpoint_owe_receipt(struct message_endpoint *end, enum channel channel,
				  uint64_t now_us);

static inline bool mail_item_is_receipt(const struct part *item)
{
	return item->kind >= MAIL_RECEIPT && item->kind < MAIL_RECEIPT + RELIABLE_CHANNELS;
}

static inline bool mail_starts_with_recovery(struct reader items)
{
	struct part item;
	return read_part(&items, &item) && item.kind == MAIL_RECOVERY;
}

/* False if the two ends disagree, which only a new edition can fix. */
bool message_endpoint_take_receipt(struct message_endpoint *end, struct message_store *store,
				   const struct link *link, struct part *item, bool newest);

uint64_t message_endpoint_deadline(const struct message_endpoint *end, const struct link *link);

/* Adds a MAIL part, if there is anything to say and space for it. */
bool message_endpoint_write(struct message_endpoint *end, struct message_store *store,
			    const struct link *link, struct writer *parts, uint64_t now_us);
