/* One direction of a reliable channel: messages, cut into pieces that are numbered from 0. */
#pragma once

#include "protocol/message.h"
#include "protocol/numbers.h"

enum mail_item {
	MAIL_PIECE,                   /* plus the channel: number, message's size, index, bytes */
	MAIL_LATEST = CHANNEL_LATEST, /* serial, message */
	MAIL_RECEIPT,                 /* plus the channel: next, a bit for each piece from there */
	MAIL_START_OVER = MAIL_RECEIPT + RELIABLE_CHANNELS, /* up */
	/* First in a MAIL. Down: a crash ended the last edition. Up: nothing of ours was lost. */
	MAIL_RECOVERY,
	MAIL_DELIVERY_QUERY, /* up */
	MAIL_DELIVERED, /* down: for each stream, a piece before which all has been delivered */
};

enum { MESSAGE_WINDOW = 256, MESSAGE_WINDOW_WORDS = MESSAGE_WINDOW / 64 };

static inline uint32_t message_pieces(uint32_t size)
{
	return (size + PIECE_BYTES - 1) / PIECE_BYTES;
}

/* Bits and times are indexed by a piece's number modulo the window. */
struct message_sender {
	struct message_queue queue;
	uint32_t next;     /* the first message's first piece */
	uint32_t sent_end; /* no piece from here on was ever sent */
	uint32_t bytes_done;
	uint64_t sent[MESSAGE_WINDOW_WORDS], arrived[MESSAGE_WINDOW_WORDS];
	uint16_t sent_ms[MESSAGE_WINDOW];
};

/* One pass over the pieces that are due. */
struct send_round {
	struct writer *items;
	uint16_t now_ms, timeout_ms;
	bool may_send;
	bool left_over;   /* something that is due was not written */
	uint32_t wait_ms; /* until the next that is not due yet */
};

/* Writes the due pieces of the messages that have several, or else of those that have one. */
void message_sender_write(struct message_sender *out, enum channel channel, bool large,
			  struct send_round *round);

/* False if it speaks of pieces that were never sent, or is the `newest` and goes back. */
bool message_sender_take_receipt(struct message_sender *out, struct message_store *store,
				 struct reader *body, bool newest);

/* For a new connection: the peer may have dropped what it had not processed. */
void message_sender_rewind(struct message_sender *out);

/* Numbers the messages from 0 again. Unless `keeps_sent`, drops those that may have arrived. */
void message_sender_restart(struct message_sender *out, struct message_store *store,
			    bool keeps_sent);

/* A message of which pieces have come, until it is processed. */
struct reassembly {
	struct reassembly *later;
	uint32_t first, size;
	uint32_t missing;
	/* The receiver's own notes, which start as zeros. */
	uint32_t held;
	uint64_t expires_us;
	uint16_t blocker;
	uint8_t state;
	uint8_t bytes[];
};

struct message_receiver {
	struct reassembly *oldest;
	uint32_t next; /* all before it are processed */
	uint64_t arrived[MESSAGE_WINDOW_WORDS];
};

struct message_piece {
	uint32_t number, message_size;
	uint8_t index;
	struct bytes data;
};

bool message_piece_read(struct message_piece *piece, struct reader *body);

/* Ignores a piece that it has or cannot place. Only if `may_begin` does it take memory. */
void message_receiver_take(struct message_receiver *in, struct message_store *store,
			   const struct message_piece *piece, bool may_begin);

/* Takes a whole message. NULL if it does not fit. */
struct reassembly *message_receiver_put(struct message_receiver *in, struct message_store *store,
					uint32_t first, struct bytes message);

/* Takes a whole message off, for the caller to give to reassembly_free(). */
void message_receiver_remove(struct message_receiver *in, struct reassembly *reassembly);
void reassembly_free(struct message_store *store, struct reassembly *reassembly);

void message_receiver_clear(struct message_receiver *in, struct message_store *store);

/* False if there is no space. */
bool message_receiver_write_receipt(const struct message_receiver *in, enum channel channel,
				    struct writer *items);
