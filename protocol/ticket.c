#include "protocol/ticket.h"

#include <sodium.h>

enum { TICKET_VERSION = 1, BINARY_BYTES_MAX = 1024, CHECK_BYTES = 4 };
enum { BASE64 = sodium_base64_VARIANT_URLSAFE_NO_PADDING };
enum {
	FIELD_NODE = 1,
	FIELD_STANDBY,
	FIELD_GATEWAY,
	FIELD_ROOM,
	FIELD_PLAYER,
	FIELD_GATEWAY_ADDRESS,
	FIELD_CERTIFICATE_HASH
};

static const char PREFIX[] = "tr.";

/* Not a signature: it turns a cut or mistyped ticket into an error instead of a silent relay. */
static void compute_check(uint8_t check[DIGEST_BYTES], const uint8_t *binary, size_t size)
{
	crypto_generichash(check, DIGEST_BYTES, binary, size, NULL, 0);
}

static void write_addresses(struct writer *writer, uint8_t field, const struct address *addresses,
			    unsigned count)
{
	for (unsigned i = 0; i < count; i++) {
		write_part_head(writer, field, sizeof addresses[i].ip + sizeof addresses[i].port);
		write_bytes(writer, addresses[i].ip, sizeof addresses[i].ip);
		write_u16(writer, addresses[i].port);
	}
}

static void write_text(struct writer *writer, uint8_t field, const char *text)
{
	write_part(writer, field, text, strlen(text));
}

void gateway_hints_write(struct writer *writer, const struct gateway_hints *hints)
{
	write_addresses(writer, FIELD_GATEWAY_ADDRESS, hints->addresses, hints->address_count);
	for (unsigned i = 0; i < hints->hash_count; i++)
		write_part(writer, FIELD_CERTIFICATE_HASH, hints->hashes[i],
			   CERTIFICATE_HASH_BYTES);
}

/* Hints are left out where they would make a ticket too long for the clients of release 0.1. */
static void write_gateway(struct writer *writer, const struct ticket *ticket, unsigned index)
{
	size_t rest =
		part_bytes(strlen(ticket->room)) + part_bytes(strlen(ticket->player)) + CHECK_BYTES;
	for (unsigned i = index + 1; i < ticket->gateway_count; i++)
		rest += part_bytes(strlen(ticket->gateways[i]));
	write_text(writer, FIELD_GATEWAY, ticket->gateways[index]);
	if (writer_left(writer) >= GATEWAY_HINTS_BYTES_MAX + rest)
		gateway_hints_write(writer, &ticket->hints[index]);
}

void ticket_encode(const struct ticket *ticket, char text[TICKET_TEXT_BYTES_MAX])
{
	uint8_t binary[BINARY_BYTES_MAX], check[DIGEST_BYTES];
	struct writer writer = writer_of(binary, sizeof binary);

	write_u8(&writer, TICKET_VERSION);
	write_u8(&writer, CRYPTO_SUITE);
	pass_write(&writer, &ticket->pass);
	write_bytes(&writer, ticket->seat_key, KEY_BYTES);
	write_u64(&writer, ticket->expires_unix_s);
	write_addresses(&writer, FIELD_NODE, ticket->nodes, ticket->node_count);
	write_addresses(&writer, FIELD_STANDBY, ticket->standbys, ticket->standby_count);
	for (unsigned i = 0; i < ticket->gateway_count; i++)
		write_gateway(&writer, ticket, i);
	write_text(&writer, FIELD_ROOM, ticket->room);
	write_text(&writer, FIELD_PLAYER, ticket->player);
	compute_check(check, binary, writer_size(&writer));
	write_bytes(&writer, check, CHECK_BYTES);

	memcpy(text, PREFIX, sizeof PREFIX);
	sodium_bin2base64(text + strlen(PREFIX), TICKET_TEXT_BYTES_MAX - strlen(PREFIX), binary,
			  writer_size(&writer), BASE64);
}

static void read_address(struct reader *body, struct address *addresses, unsigned *count,
			 unsigned capacity)
{
	if (*count == capacity)
		return;
	struct address *address = &addresses[(*count)++];
	read_into(body, address->ip, sizeof address->ip);
	address->port = read_u16(body);
}

static void read_text(struct reader *body, char *text, size_t capacity)
{
	struct bytes field = read_rest(body);
	if (field.size >= capacity) {
		body->failed = true;
		return;
	}
	memcpy(text, field.data, field.size);
	text[field.size] = '\0';
}

static void read_hint(struct part *part, struct gateway_hints *hints)
{
	if (part->kind == FIELD_GATEWAY_ADDRESS)
		read_address(&part->body, hints->addresses, &hints->address_count,
			     GATEWAY_ADDRESSES_MAX);
	else if (part->kind == FIELD_CERTIFICATE_HASH && hints->hash_count < CERTIFICATE_HASHES)
		read_into(&part->body, hints->hashes[hints->hash_count++], CERTIFICATE_HASH_BYTES);
}

struct gateway_hints gateway_hints_read(struct bytes parts)
{
	struct gateway_hints hints = {0};
	struct reader reader = reader_of(parts.data, parts.size);
	for (struct part part; read_part(&reader, &part);)
		read_hint(&part, &hints);
	return hints;
}

static bool read_fields(struct reader *reader, struct ticket *ticket)
{
	unsigned gateways_seen = 0;
	for (struct part part; read_part(reader, &part);) {
		gateways_seen += part.kind == FIELD_GATEWAY;
		if (part.kind == FIELD_NODE)
			read_address(&part.body, ticket->nodes, &ticket->node_count,
				     TICKET_ADDRESSES_MAX);
		else if (part.kind == FIELD_STANDBY)
			read_address(&part.body, ticket->standbys, &ticket->standby_count,
				     TICKET_ADDRESSES_MAX);
		else if (part.kind == FIELD_GATEWAY && ticket->gateway_count < TICKET_GATEWAYS_MAX)
			read_text(&part.body, ticket->gateways[ticket->gateway_count++],
				  sizeof ticket->gateways[0]);
		else if (part.kind == FIELD_ROOM)
			read_text(&part.body, ticket->room, sizeof ticket->room);
		else if (part.kind == FIELD_PLAYER)
			read_text(&part.body, ticket->player, sizeof ticket->player);
		else if (gateways_seen && gateways_seen <= TICKET_GATEWAYS_MAX)
			read_hint(&part, &ticket->hints[gateways_seen - 1]);
		if (part.body.failed)
			return false;
	}
	return !reader->failed && ticket->node_count > 0;
}

/* Pasting adds line breaks, quotes, and spaces and marks from beyond ASCII. False if too long. */
static bool unwrap(char *out, size_t capacity, const char *pasted)
{
	size_t size = 0;
	for (const uint8_t *at = (const uint8_t *)pasted; *at && size < capacity - 1; at++)
		if (*at > ' ' && *at < 0x80 && !strchr("\"'`", *at))
			out[size++] = (char)*at;
	out[size] = '\0';
	return size < capacity - 1;
}

enum ticket_status ticket_decode(struct ticket *ticket, const char *text)
{
	uint8_t binary[BINARY_BYTES_MAX], check[DIGEST_BYTES];
	char bare[2 * BINARY_BYTES_MAX];
	const char *digits = bare + strlen(PREFIX);
	size_t size;

	if (!unwrap(bare, sizeof bare, text) || strncmp(bare, PREFIX, strlen(PREFIX)) != 0 ||
	    sodium_base642bin(binary, sizeof binary, digits, strlen(digits), NULL, &size, NULL,
			      BASE64) != 0 ||
	    size < CHECK_BYTES)
		return TICKET_MALFORMED;
	size -= CHECK_BYTES;
	compute_check(check, binary, size);
	if (memcmp(check, binary + size, CHECK_BYTES) != 0)
		return TICKET_MALFORMED;

	struct reader reader = reader_of(binary, size);
	if (read_u8(&reader) > TICKET_VERSION || read_u8(&reader) > CRYPTO_SUITE)
		return TICKET_TOO_NEW;
	*ticket = (struct ticket){.pass = pass_read(&reader)};
	read_into(&reader, ticket->seat_key, KEY_BYTES);
	ticket->expires_unix_s = read_u64(&reader);
	return read_fields(&reader, ticket) ? TICKET_OK : TICKET_MALFORMED;
}
