/* Sending the relay something large: a snapshot, the log of a desync, or a block of history. */
#pragma once

#include "protocol/pacer.h"

struct upload {
	enum stream stream;
	uint8_t *data; /* owned; NULL if there is nothing */
	size_t size;
	uint32_t frame;
	bool active;
	uint32_t next_piece;
	struct receipt receipt; /* the newest */
	struct pacer pacer;
};

/* Keeps a copy, in place of what was there. False if there is no memory. */
bool upload_hold(struct upload *upload, uint32_t frame, struct bytes data);
void upload_drop(struct upload *upload);

/* From the first piece; the relay's receipts soon say what it already has. */
void upload_start(struct upload *upload, const struct link *link);

void upload_note_receipt(struct upload *upload, const struct link *link,
			 const struct receipt *receipt);

/* Writes one piece if one is due, into an empty writer. */
bool upload_write(struct upload *upload, const struct link *link, struct writer *parts,
		  uint64_t now_us);

uint64_t upload_deadline(const struct upload *upload, const struct link *link);
