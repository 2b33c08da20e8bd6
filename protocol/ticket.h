/* A ticket: all that a player needs to take a seat, as one line of URL-safe text. */
#pragma once

#include "protocol/address.h"
#include "protocol/keys.h"

/* What a client needs to reach a gateway, beside its URL. */
struct gateway_hints {
	/* Of the URL's host, for a client that resolves no names. */
	unsigned address_count;
	struct address addresses[GATEWAY_ADDRESSES_MAX];
	/* Of the certificates that it signs itself. */
	unsigned hash_count;
	uint8_t hashes[CERTIFICATE_HASHES][CERTIFICATE_HASH_BYTES];
};

struct ticket {
	struct pass pass;
	uint8_t seat_key[KEY_BYTES];
	uint64_t expires_unix_s; /* for the holder's information: the relay keeps its own time */
	char room[NAME_BYTES_MAX + 1], player[NAME_BYTES_MAX + 1];
	unsigned node_count, standby_count, gateway_count;
	struct address nodes[TICKET_ADDRESSES_MAX], standbys[TICKET_ADDRESSES_MAX];
	char gateways[TICKET_GATEWAYS_MAX][GATEWAY_URL_BYTES_MAX + 1];
	struct gateway_hints hints[TICKET_GATEWAYS_MAX];
};

enum ticket_status { TICKET_OK, TICKET_MALFORMED, TICKET_TOO_NEW };

void ticket_encode(const struct ticket *ticket, char text[TICKET_TEXT_BYTES_MAX]);

/* Tickets get pasted, so white space, quotes and bytes beyond ASCII are ignored anywhere. */
enum ticket_status ticket_decode(struct ticket *ticket, const char *text);

/* As the parts that follow a gateway's URL in a ticket. */
enum { GATEWAY_HINTS_BYTES_MAX = 128 };
void gateway_hints_write(struct writer *writer, const struct gateway_hints *hints);
struct gateway_hints gateway_hints_read(struct bytes parts);
