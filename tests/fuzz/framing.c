/*
 * The stream of control's commands, as the dataplane cuts it into messages for its cores. An
 * input's first byte is the size of the pieces in which the rest arrives, less one.
 */
#include <sys/socket.h>
#include <unistd.h>

#include "dataplane/control_link.h"
#include "protocol/numbers.h"
#include "tests/fuzz/fuzz.h"

enum { CORES = 2 };

static struct queue queues[CORES];
static struct worker workers[CORES];
static struct control_link relay;

static void open_link(void)
{
	struct error error;
	fuzz_hush();
	for (unsigned i = 0; i < CORES; i++)
		REQUIRE(worker_open(&workers[i], &queues[i], &error));
	REQUIRE(control_link_open(&relay, workers, CORES, &error));
}

static void send_in_pieces(int control, struct reader stream, size_t piece_bytes)
{
	while (reader_left(&stream) && relay.socket >= 0) {
		struct bytes piece = read_bytes(&stream, min(piece_bytes, reader_left(&stream)));
		REQUIRE(write(control, piece.data, piece.size) == (ssize_t)piece.size);
		control_link_pump(&relay);
	}
}

/* Each core has its own whole messages up to the first unsound one, and nothing else. */
static void check_rings(struct reader stream)
{
	struct ipc_header header;
	bool sound = true;
	while (reader_left(&stream) >= sizeof header) {
		memcpy(&header, stream.at, sizeof header);
		sound = header.size >= sizeof header && header.size <= IPC_BYTES_MAX &&
			header.core < CORES;
		if (!sound || header.size > reader_left(&stream))
			break;
		struct byte_ring *ring = &workers[header.core].commands;
		struct bytes passed = byte_ring_peek(ring), sent = read_bytes(&stream, header.size);
		REQUIRE(passed.size >= sent.size && !memcmp(passed.data, sent.data, sent.size));
		byte_ring_consume(ring, sent.size);
	}
	REQUIRE(sound == (relay.socket >= 0));
	for (unsigned i = 0; i < CORES; i++)
		REQUIRE(!byte_ring_size(&workers[i].commands));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct reader stream = reader_of(data, size);
	size_t piece_bytes = read_u8(&stream) + 1U;
	int ends[2];

	if (!relay.workers)
		open_link();
	REQUIRE(!socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends));
	control_link_adopt(&relay, ends[0], (struct bytes){0});
	send_in_pieces(ends[1], stream, piece_bytes);
	check_rings(stream);
	close(ends[1]);
	return 0;
}
