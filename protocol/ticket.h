/* A ticket: all that a player needs to take a seat, as one line of URL-safe text. */
#pragma once

#include "protocol/address.h"
#include "protocol/keys.h"

struct ticket {
	struct pass pass;
	uint8_t seat_key[KEY_BYTES];
	uint64_t expires_unix_s; /* for the holder's information: the relay keeps its own time */
	char room[NAME_BYTES_MAX + 1], player[NAME_BYTES_MAX + 1];
	unsigned node_count, standby_count, gateway_count;
	struct address nodes[TICKET_ADDRESSES_MAX], standbys[TICKET_ADDRESSES_MAX];
	char gateways[TICKET_GATEWAYS_MAX][GATEWAY_URL_BYTES_MAX + 1];
};

enum ticket_status { TICKET_OK, TICKET_MALFORMED, TICKET_TOO_NEW };

void ticket_encode(const struct ticket *ticket, char text[TICKET_TEXT_BYTES_MAX]);

/* White space around the text is ignored, since tickets get pasted. */
enum ticket_status ticket_decode(struct ticket *ticket, const char *text);
