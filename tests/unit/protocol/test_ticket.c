#include <sodium.h>
#include <stdio.h>

#include "protocol/ticket.h"
#include "tests/unit/protocol/checks.h"

#define NODE 1, 18, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 255, 255, 192, 0, 2, 1, 0x14, 0x1e

static const struct ticket PLAIN = {.room = "m42", .player = "ann", .node_count = 1};

static struct ticket decoded;
static char text[TICKET_TEXT_BYTES_MAX];

/* Decodes a ticket that has a good check, whatever its fields are. */
static enum ticket_status decode_with(uint8_t version, uint8_t suite, struct bytes fields)
{
	uint8_t binary[512] = {version, suite}, check[DIGEST_BYTES];
	struct writer writer = writer_of(binary, sizeof binary);
	writer.at += 2 + PASS_BYTES + KEY_BYTES + sizeof(uint64_t);
	write_bytes(&writer, fields.data, fields.size);
	crypto_generichash(check, sizeof check, binary, writer_size(&writer), NULL, 0);
	write_bytes(&writer, check, 4);
	snprintf(text, sizeof text, "tr.");
	sodium_bin2base64(text + 3, sizeof text - 3, binary, writer_size(&writer),
			  sodium_base64_VARIANT_URLSAFE_NO_PADDING);
	return ticket_decode(&decoded, text);
}

TEST(the_largest_ticket_comes_back)
{
	struct ticket ticket = {.node_count = TICKET_ADDRESSES_MAX,
				.standby_count = TICKET_ADDRESSES_MAX,
				.gateway_count = TICKET_GATEWAYS_MAX};
	memset(ticket.nodes, 1, sizeof ticket.nodes);
	memset(ticket.standbys, 2, sizeof ticket.standbys);
	memset(ticket.room, 'r', NAME_BYTES_MAX);
	memset(ticket.player, 'p', NAME_BYTES_MAX);
	for (unsigned i = 0; i < TICKET_GATEWAYS_MAX; i++)
		memset(ticket.gateways[i], 'g', GATEWAY_URL_BYTES_MAX);
	ticket_encode(&ticket, text);
	assert_int_equal(ticket_decode(&decoded, text), TICKET_OK);
	assert_memory_equal(decoded.nodes, ticket.nodes, sizeof ticket.nodes);
	assert_memory_equal(decoded.standbys, ticket.standbys, sizeof ticket.standbys);
	assert_memory_equal(decoded.gateways, ticket.gateways, sizeof ticket.gateways);
	assert_string_equal(decoded.room, ticket.room);
	assert_string_equal(decoded.player, ticket.player);
}

TEST(what_pasting_adds_is_ignored)
{
	char pasted[2 * TICKET_TEXT_BYTES_MAX];
	ticket_encode(&PLAIN, text);
	snprintf(pasted, sizeof pasted, " \t%.40s\r\n%s\n", text, text + 40);
	assert_int_equal(ticket_decode(&decoded, pasted), TICKET_OK);
	snprintf(pasted, sizeof pasted, "\ufeff\"%.40s\u200b%s\"\u00a0", text, text + 40);
	assert_int_equal(ticket_decode(&decoded, pasted), TICKET_OK);
}

TEST(a_cut_or_mistyped_ticket_is_malformed)
{
	ticket_encode(&PLAIN, text);
	for (size_t i = strlen(text); i--;) {
		text[i] = text[i] == 'A' ? 'B' : 'A';
		assert_int_equal(ticket_decode(&decoded, text), TICKET_MALFORMED);
		text[i] = '\0';
		assert_int_equal(ticket_decode(&decoded, text), TICKET_MALFORMED);
		ticket_encode(&PLAIN, text);
	}
}

TEST(endless_text_is_malformed)
{
	char endless[4 * TICKET_TEXT_BYTES_MAX] = "tr.";
	memset(endless + 3, 'A', sizeof endless - 4);
	assert_int_equal(ticket_decode(&decoded, endless), TICKET_MALFORMED);
}

TEST(a_later_version_or_suite_is_too_new)
{
	assert_int_equal(decode_with(2, 1, BYTES(NODE)), TICKET_TOO_NEW);
	assert_int_equal(decode_with(1, 2, BYTES(NODE)), TICKET_TOO_NEW);
}

TEST(unknown_fields_and_extra_addresses_are_skipped)
{
	assert_int_equal(decode_with(1, 1, BYTES(99, 1, 0, NODE, NODE, NODE, NODE, NODE)),
			 TICKET_OK);
	assert_int_equal(decoded.node_count, TICKET_ADDRESSES_MAX);
	assert_int_equal(decoded.nodes[0].port, 7700);
}

TEST(bad_fields_under_a_good_check_are_malformed)
{
	const uint8_t long_name[20 + 2 + NAME_BYTES_MAX + 1] = {NODE, 4, NAME_BYTES_MAX + 1};
	const struct bytes bad[] = {BYTES(4, 1, 'm'),
				    BYTES(1, 2, 0, 0),
				    BYTES(NODE, 4, 2, 'm'),
				    {long_name, sizeof long_name}};
	for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
		assert_int_equal(decode_with(1, 1, bad[i]), TICKET_MALFORMED);
}

TEST(hints_belong_to_their_gateway_and_give_way_in_the_longest_ticket)
{
	struct ticket ticket = {.node_count = 1,
				.gateway_count = 2,
				.gateways = {"ws://a", "ws://b"}},
		      read;
	ticket.hints[1] = (struct gateway_hints){2, {{.port = 1}, {.port = 2}}, 2, {{3}, {4}}};
	ticket_encode(&ticket, text);
	assert_int_equal(ticket_decode(&read, text), TICKET_OK);
	assert_memory_equal(read.hints, ticket.hints, sizeof read.hints);

	ticket.hints[0] = ticket.hints[1];
	ticket.node_count = ticket.standby_count = TICKET_ADDRESSES_MAX;
	memset(ticket.room, 'r', NAME_BYTES_MAX);
	memset(ticket.player, 'p', NAME_BYTES_MAX);
	for (int i = 0; i < 2; i++)
		memset(ticket.gateways[i], 'a' + i, GATEWAY_URL_BYTES_MAX);
	ticket_encode(&ticket, text);
	assert_int_equal(ticket_decode(&read, text), TICKET_OK);
	assert_string_equal(read.player, ticket.player);
	assert_int_equal(read.hints[0].hash_count, 2);
	assert_int_equal(read.hints[1].hash_count, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_largest_ticket_comes_back),
		cmocka_unit_test(what_pasting_adds_is_ignored),
		cmocka_unit_test(a_cut_or_mistyped_ticket_is_malformed),
		cmocka_unit_test(endless_text_is_malformed),
		cmocka_unit_test(a_later_version_or_suite_is_too_new),
		cmocka_unit_test(unknown_fields_and_extra_addresses_are_skipped),
		cmocka_unit_test(bad_fields_under_a_good_check_are_malformed),
		cmocka_unit_test(hints_belong_to_their_gateway_and_give_way_in_the_longest_ticket),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
