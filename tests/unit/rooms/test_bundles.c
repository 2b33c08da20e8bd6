/* A batch in which only some datagrams are for gateways' clients. */
#include "rooms/room/bundles.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static struct bundles bundles;
static struct send_batch batch;
static uint8_t large[DATAGRAM_BYTES_MAX];

static void add(uint16_t port, uint32_t route, const char *head, uint16_t body)
{
	batch.datagrams[batch.datagram_count++] = (struct outbound){
		{.address.port = port, .route = route}, (const uint8_t *)head, 1, body};
	if (body != NO_BODY)
		batch.bodies[body].users++;
}

/* Each datagram as its route's digit, and its first four bytes. */
static void assert_bundle(unsigned index, uint16_t port, const char *expected)
{
	const struct outbound *packet = &batch.datagrams[index];
	char found[64] = "";
	struct writer text = writer_of(found, sizeof found);
	struct reader bundle = bundle_open((struct bytes){packet->head, packet->head_size});
	for (struct routed_datagram next; bundle_read(&bundle, &next);) {
		write_u8(&text, (uint8_t)('0' + next.route));
		write_bytes(&text, next.datagram.data, min(next.datagram.size, 4));
	}
	assert_false(bundle.failed);
	assert_int_equal(packet->to.address.port, port);
	assert_int_equal(packet->body, NO_BODY);
	assert_string_equal(found, expected);
}

static void routed_datagrams_are_bundled_in_order_and_the_rest_keep_their_bodies(void **state)
{
	(void)state;
	memset(large, 'L', sizeof large);
	batch.body_count = 3;
	batch.bodies[0] =
		(struct body){{{large, .size = sizeof large - 1}}, .size = sizeof large - 1};
	batch.bodies[1] = (struct body){
		{{(const uint8_t *)"x", .size = 1}, {(const uint8_t *)"yz", .size = 2}}, .size = 3};
	batch.bodies[2] = (struct body){{{large, .size = 9}}, .size = 9};
	add(1, 1, "a", NO_BODY);
	add(2, 1, "b", 1);
	add(9, 0, "c", 1);
	add(1, 2, "d", 1);
	add(1, 1, "e", 0);
	add(1, 1, "f", NO_BODY);
	add(9, 0, "g", 2);
	bundles_pack(&bundles, &batch);

	assert_int_equal(batch.datagram_count, 6);
	assert_bundle(0, 1, "1a2dxyz");
	assert_bundle(1, 2, "1bxyz");
	assert_bundle(3, 1, "1eLLL");
	assert_int_equal(batch.datagrams[3].head_size, BUNDLE_BYTES_MAX);
	assert_bundle(4, 1, "1f");
	assert_int_equal(batch.body_count, 2);
	assert_int_equal(batch.bodies[batch.datagrams[2].body].size, 3);
	assert_int_equal(batch.bodies[batch.datagrams[2].body].users, 1);
	assert_int_equal(batch.bodies[batch.datagrams[5].body].size, 9);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			routed_datagrams_are_bundled_in_order_and_the_rest_keep_their_bodies),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
