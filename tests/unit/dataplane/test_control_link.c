/* The rings and the socket between control and the cores. The test plays both ends. */
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#include "dataplane/control_link.h"
#include "tests/unit/dataplane/testing.h"

enum { CORES = 2, HELLO_REQUEST = 999, BIG_BYTES = 300001 };

static struct queue queues[CORES];
static struct worker workers[CORES];
static struct control_link relay;
static int control;
static uint8_t buffer[IPC_BYTES_MAX];

/* Its body is filled with its request's number. */
static struct bytes message(unsigned core, uint32_t request, uint32_t size)
{
	static uint8_t bytes[IPC_BYTES_MAX];
	struct ipc_header header = {size, IPC_SYNC, (uint16_t)core, request};
	memset(bytes, (int)request, size);
	memcpy(bytes, &header, sizeof header);
	return (struct bytes){bytes, size};
}

static bool report(unsigned core, uint32_t request, uint32_t size)
{
	return byte_ring_push(&workers[core].reports, message(core, request, size),
			      (struct bytes){0});
}

static void receive_exactly(uint8_t *to, size_t size)
{
	for (unsigned pumps = 0; size; pumps++) {
		assert_in_range(pumps, 0, 1000);
		control_link_pump(&relay);
		ssize_t got = read(control, to, size);
		to += got > 0 ? got : 0;
		size -= got > 0 ? (size_t)got : 0;
	}
}

static struct ipc_header receive_whole_message(void)
{
	struct ipc_header header;
	receive_exactly(buffer, sizeof header);
	memcpy(&header, buffer, sizeof header);
	assert_in_range(header.size, sizeof header, IPC_BYTES_MAX);
	receive_exactly(buffer + sizeof header, header.size - sizeof header);
	assert_memory_equal(buffer, message(header.core, header.request, header.size).data,
			    header.size);
	return header;
}

static void send_all(struct bytes bytes)
{
	for (unsigned pumps = 0; bytes.size; pumps++) {
		assert_in_range(pumps, 0, 1000);
		ssize_t sent = write(control, bytes.data, bytes.size);
		if (sent > 0)
			bytes = (struct bytes){bytes.data + sent, bytes.size - (size_t)sent};
		control_link_pump(&relay);
	}
}

static void connect_control(void)
{
	int ends[2];
	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
	control_link_adopt(&relay, ends[0], message(0, HELLO_REQUEST, 20));
	control = ends[1];
}

FIXTURE(set_up)
{
	struct error error;
	memset(workers, 0, sizeof workers);
	memset(&relay, 0, sizeof relay);
	for (unsigned i = 0; i < CORES; i++)
		assert_true(worker_open(&workers[i], &queues[i], &error));
	assert_true(control_link_open(&relay, workers, CORES, &error));
	connect_control();
	assert_int_equal(receive_whole_message().request, HELLO_REQUEST);
	return 0;
}

FIXTURE(tear_down)
{
	close(control);
	control_link_close(&relay);
	for (unsigned i = 0; i < CORES; i++)
		worker_close(&workers[i]);
	return 0;
}

TEST(a_stalled_control_fills_the_rings_and_later_gets_whole_messages)
{
	uint32_t queued = 0, next[CORES] = {0, 1};
	for (; report(queued % CORES, queued, BIG_BYTES); queued++)
		control_link_pump(&relay);
	assert_true(queued > 20);
	for (uint32_t i = 0; i < queued; i++) {
		struct ipc_header header = receive_whole_message();
		assert_int_equal(header.request, next[header.core]);
		next[header.core] += CORES;
	}
}

TEST(a_command_waits_for_space_in_its_ring)
{
	struct byte_ring *ring = &workers[1].commands;
	send_all(message(1, 1, BIG_BYTES));
	send_all(message(1, 2, IPC_BYTES_MAX));
	assert_int_equal(byte_ring_size(ring), BIG_BYTES);
	assert_int_equal(control_link_interest(&relay).events & POLLIN, 0);

	byte_ring_consume(ring, BIG_BYTES);
	control_link_pump(&relay);
	assert_int_equal(byte_ring_size(ring), IPC_BYTES_MAX);
	assert_memory_equal(byte_ring_peek(ring).data, message(1, 2, IPC_BYTES_MAX).data,
			    IPC_BYTES_MAX);
	assert_int_equal(byte_ring_size(&workers[0].commands), 0);
}

TEST(a_new_control_hears_nothing_that_was_meant_for_the_old)
{
	send_all(message(0, 1, 40));
	report(1, 2, IPC_BYTES_MAX);
	control_link_pump(&relay);
	int old = control;
	connect_control();
	close(old);
	control_link_pump(&relay);
	assert_false(workers[0].control_listens);

	report(0, 1, 50);
	byte_ring_consume(&workers[0].commands, 40);
	assert_int_equal(receive_whole_message().request, HELLO_REQUEST);
	assert_true(workers[0].control_listens);
	report(1, 3, 60);
	assert_int_equal(receive_whole_message().request, 3);
}

TEST(a_malformed_header_ends_the_connection)
{
	const struct ipc_header BAD[] = {
		{.size = 11}, {.size = IPC_BYTES_MAX + 1}, {.size = 12, .core = CORES}};
	for (size_t i = 0; i < sizeof BAD / sizeof *BAD; i++) {
		send_all((struct bytes){(const uint8_t *)&BAD[i], sizeof BAD[i]});
		assert_int_equal(read(control, buffer, 1), 0);
		assert_false(workers[0].control_listens);
		close(control);
		connect_control();
		assert_int_equal(receive_whole_message().request, HELLO_REQUEST);
	}
}

enum { NUMBERS = 200000 };

static void *push_numbers(void *ring)
{
	for (uint32_t i = 0; i < NUMBERS; i++)
		while (!byte_ring_push(ring, (struct bytes){(const uint8_t *)&i, sizeof i},
				       (struct bytes){(const uint8_t *)"odd", 3}))
			usleep(100);
	return NULL;
}

TEST(a_ring_keeps_its_order_between_threads)
{
	struct byte_ring ring;
	struct error error;
	assert_true(byte_ring_open(&ring, 65536, &error));
	pthread_t writer;
	pthread_create(&writer, NULL, push_numbers, &ring);
	unsigned wrong = 0;
	for (uint32_t i = 0; i < NUMBERS; i++) {
		while (!byte_ring_size(&ring))
			usleep(100);
		const uint8_t *next = byte_ring_peek(&ring).data;
		wrong += memcmp(next, &i, sizeof i) != 0 || memcmp(next + sizeof i, "odd", 3) != 0;
		byte_ring_consume(&ring, sizeof i + 3);
	}
	pthread_join(writer, NULL);
	byte_ring_close(&ring);
	assert_int_equal(wrong, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_FIXTURE(a_stalled_control_fills_the_rings_and_later_gets_whole_messages),
		WITH_FIXTURE(a_command_waits_for_space_in_its_ring),
		WITH_FIXTURE(a_new_control_hears_nothing_that_was_meant_for_the_old),
		WITH_FIXTURE(a_malformed_header_ends_the_connection),
		cmocka_unit_test(a_ring_keeps_its_order_between_threads),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
