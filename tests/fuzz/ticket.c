/* Tickets. An input is tried as a ticket's text, and as the bytes inside one with a good check. */
#include "protocol/ticket.h"

#include <sodium.h>

#include "tests/fuzz/fuzz.h"

enum { CHECK_BYTES = 4, BASE64 = sodium_base64_VARIANT_URLSAFE_NO_PADDING };

static void try_text(const char *text)
{
	struct ticket ticket, again;
	char encoded[TICKET_TEXT_BYTES_MAX], encoded_again[TICKET_TEXT_BYTES_MAX];
	if (ticket_decode(&ticket, text) != TICKET_OK)
		return;
	REQUIRE(ticket.node_count >= 1 && ticket.node_count <= TICKET_ADDRESSES_MAX);
	REQUIRE(ticket.standby_count <= TICKET_ADDRESSES_MAX);
	REQUIRE(ticket.gateway_count <= TICKET_GATEWAYS_MAX);

	ticket_encode(&ticket, encoded);
	REQUIRE(ticket_decode(&again, encoded) == TICKET_OK);
	REQUIRE(!memcmp(ticket.seat_key, again.seat_key, KEY_BYTES));
	REQUIRE(!memcmp(ticket.nodes, again.nodes, sizeof ticket.nodes));
	REQUIRE(!strcmp(ticket.room, again.room) && !strcmp(ticket.player, again.player));
	ticket_encode(&again, encoded_again);
	REQUIRE(!strcmp(encoded, encoded_again));
}

static char *wrap(const uint8_t *data, size_t size)
{
	static const char PREFIX[] = "tr.";
	size_t text_size = sodium_base64_encoded_len(size + CHECK_BYTES, BASE64);
	uint8_t *binary = malloc(size + DIGEST_BYTES);
	char *text = malloc(strlen(PREFIX) + text_size);
	REQUIRE(binary && text);

	memcpy(binary, data, size);
	crypto_generichash(binary + size, DIGEST_BYTES, data, size, NULL, 0);
	sodium_bin2base64(stpcpy(text, PREFIX), text_size, binary, size + CHECK_BYTES, BASE64);
	free(binary);
	return text;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *bare = strndup((const char *)data, size), *wrapped = wrap(data, size);
	try_text(bare);
	try_text(wrapped);
	free(bare);
	free(wrapped);
	return 0;
}
