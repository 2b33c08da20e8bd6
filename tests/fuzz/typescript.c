/*
 * The TypeScript client. Each input goes to client/web/test/fuzz/ in Node.js, which answers with
 * the blocks that V8 has run, and ends if an invariant is broken.
 */
#include <errno.h>
#include <spawn.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/fuzz/fuzz.h"

enum { COUNTERS = 16384 };

__attribute__((used, section("__libfuzzer_extra_counters"))) static uint8_t counters[COUNTERS];

static int start_node(void)
{
	char *const words[] = {"node", WORKER_PATH, NULL};
	posix_spawn_file_actions_t actions;
	int ends[2];
	pid_t child;

	REQUIRE(!socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends));
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
	REQUIRE(!posix_spawnp(&child, words[0], &actions, NULL, words, environ));
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	return ends[0];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static int node = -1;
	uint32_t head = (uint32_t)size;

	if (node < 0)
		node = start_node();
	REQUIRE(write(node, &head, sizeof head) > 0 && write(node, data, size) == (ssize_t)size);
	for (ssize_t got = 0; got < COUNTERS;) {
		ssize_t more = read(node, counters + got, COUNTERS - got);
		/* libFuzzer's timer interrupts it. */
		REQUIRE(more > 0 || (more < 0 && errno == EINTR));
		got += more > 0 ? more : 0;
	}
	return 0;
}
