/* One direction of a reliable channel: letters, cut into pieces that are numbered from 0. */
#pragma once

#include "protocol/mail_letter.h"
#include "protocol/numbers.h"

enum mail_item {
	MAIL_PIECE,                   /* plus the channel: number, letter's size, index, bytes */
	MAIL_LATEST = CHANNEL_LATEST, /* serial, letter */
	MAIL_RECEIPT,                 /* plus the channel: next, a bit for each piece from there */
	MAIL_START_OVER = MAIL_RECEIPT + RELIABLE_CHANNELS, /* up */
	/* First in a MAIL. Down: a crash ended the last edition. Up: and it lost nothing of ours.
	 */
	MAIL_RECOVERY,
	MAIL_DELIVERY_QUERY, /* up */
	MAIL_DELIVERED, /* down: for each stream, a piece before which all has been delivered */
};

enum { MAIL_WINDOW = 256, MAIL_WINDOW_WORDS = MAIL_WINDOW / 64 };

static inline uint32_t letter_pieces(uint32_t size)
{
	return (size + PIECE_BYTES - 1) / PIECE_BYTES;
}

/* Bits and times are indexed by a piece's number modulo the window. */
struct mail_out {
	struct letter_queue queue;
	uint32_t next;     /* the first letter's first piece */
	uint32_t sent_end; /* no piece from here on was ever sent */
	uint32_t bytes_done;
	uint64_t sent[MAIL_WINDOW_WORDS], arrived[MAIL_WINDOW_WORDS];
	uint16_t sent_ms[MAIL_WINDOW];
};

/* One visit to the pieces that are due. */
struct mail_round {
	struct writer *items;
	uint16_t now_ms, timeout_ms;
	bool may_send;
	bool left_over;   /* something that is due was not written */
	uint32_t wait_ms; /* until the next that is not due yet */
};

/* Writes the due pieces of the letters that have several, or else of those that have one. */
void mail_out_write(struct mail_out *out, enum channel channel, bool large,
		    struct mail_round *round);

/* False if it speaks of pieces that were never sent, or is the `newest` and goes back. */
bool mail_out_take_receipt(struct mail_out *out, struct mail_store *store, struct reader *body,
			   bool newest);

/* For a new connection: the peer may have dropped what it had not dealt with. */
void mail_out_rewind(struct mail_out *out);

/* Numbers the letters from 0 again. Unless `keeps_sent`, drops those that may have arrived. */
void mail_out_restart(struct mail_out *out, struct mail_store *store, bool keeps_sent);

/* A letter of which pieces have come, until it is dealt with. */
struct parcel_in {
	struct parcel_in *later;
	uint32_t first, size;
	uint32_t missing;
	/* The receiver's own notes, which start as zeros. */
	uint32_t held;
	uint64_t expires_us;
	uint16_t blocker;
	uint8_t state;
	uint8_t bytes[];
};

struct mail_in {
	struct parcel_in *oldest;
	uint32_t next; /* all before it are dealt with */
	uint64_t arrived[MAIL_WINDOW_WORDS];
};

struct mail_piece {
	uint32_t number, letter_size;
	uint8_t index;
	struct bytes data;
};

bool mail_piece_read(struct mail_piece *piece, struct reader *body);

/* Ignores a piece that it has or cannot place. Only if `may_begin` does it take memory. */
void mail_in_take(struct mail_in *in, struct mail_store *store, const struct mail_piece *piece,
		  bool may_begin);

/* Takes a whole letter. NULL if it does not fit. */
struct parcel_in *mail_in_put(struct mail_in *in, struct mail_store *store, uint32_t first,
			      struct bytes letter);

/* Takes a whole letter off, for the caller to give to parcel_in_free(). */
void mail_in_remove(struct mail_in *in, struct parcel_in *parcel);
void parcel_in_free(struct mail_store *store, struct parcel_in *parcel);

void mail_in_clear(struct mail_in *in, struct mail_store *store);

/* False if there is no space. */
bool mail_in_write_receipt(const struct mail_in *in, enum channel channel, struct writer *items);
