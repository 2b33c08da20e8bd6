/*
 * What controls send each other to fetch history, behind its TLS. An input is tried as the requests
 * of a new owner, and as the replies of a former one. Both are about the room "m", whose instance
 * and time of creation are zero.
 */
#include <event2/buffer.h>
#include <fcntl.h>

#include "control/migration/history_protocol.h"
#include "control/replay/internal.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/node/node.h"

/* Longer than a silent node is waited for, and than the pause before it is tried again. */
enum { SETTLE_MS = 11000 };

static const struct room_identity IDENTITY = {.name = "m"};
static const char PART[] = "what the first run left";

static void store_file(const char *suffix, const char *text)
{
	struct file_prefix prefix = file_prefix_of(&IDENTITY);
	struct path path = store_path(&fuzzed_node.replays->store, &prefix, suffix);
	int file = store_open(&path, O_WRONLY);
	REQUIRE(file >= 0);
	REQUIRE(!store_write(file, (struct bytes){(const uint8_t *)text, strlen(text)}, 0));
	close(file);
}

static void check_replies(struct evbuffer *replies)
{
	struct history_reply reply;
	while (evbuffer_remove(replies, &reply, sizeof reply) == sizeof reply) {
		char chunk[sizeof PART] = "";
		REQUIRE(reply.status <= HISTORY_MISSING && reply.size < sizeof chunk);
		REQUIRE(evbuffer_remove(replies, chunk, reply.size) == (int)reply.size);
		REQUIRE(!strcmp(chunk, PART + strlen(PART) - reply.size));
	}
}

static void try_requests(struct bytes input)
{
	struct bufferevent *pair[2];
	store_file(MOVED_SUFFIX "-1", PART);
	store_file(DESYNC_SUFFIX, "for the operator alone");
	REQUIRE(bufferevent_pair_new(fuzzed_node.loop, 0, pair) == 0);
	history_server_serve(&fuzzed_node.history_server, pair[0]);
	bufferevent_enable(pair[1], EV_READ);
	bufferevent_write(pair[1], input.data, input.size);
	node_run(STATS_INTERVAL_MS);
	check_replies(bufferevent_get_input(pair[1]));
	bufferevent_flush(pair[1], EV_WRITE, BEV_FINISHED);
	node_run(STATS_INTERVAL_MS);
	bufferevent_free(pair[1]);
	REQUIRE(!fuzzed_node.history_server.connection_count);
}

/* One of its own, so that the scripted Redis does not take the former owner away. */
static struct history_fetcher *fetcher_with_peer(void)
{
	static struct peer_node peer = {"there", .is_live = true};
	static struct peers peers;
	static struct history_fetcher fetcher = {.peers = &peers};
	if (!fetcher.loop) {
		peer.profile = json_pack("{ss}", "peer_address", "127.0.0.1:1");
		LIST_INSERT_HEAD(&peers.all, &peer, link);
		fetcher.loop = fuzzed_node.loop;
		history_fetcher_start(&fetcher);
	}
	return &fetcher;
}

static void try_replies(struct bytes input)
{
	struct local_room room = {
		IDENTITY, .tick_hz = 15, .epoch = 2,
		.directory = {.former_owners = {{1, "there"}}, .former_owner_count = 1}};
	struct ipc_room report = {.settings = room_settings_default(), .oldest_record = 1000};

	recorder_start(fuzzed_node.replays, &room, &report);
	history_fetch_begin(fetcher_with_peer(), &room);
	node_run(STATS_INTERVAL_MS);
	REQUIRE(room.replay.recorder->awaits_history);
	bufferevent_write(node_peer, input.data, input.size);
	node_run(SETTLE_MS);
	REQUIRE(!room.replay.recorder->awaits_history);
	history_fetch_cancel(&room);
	recorder_stop(&room);
	node_run(SETTLE_MS);
	bufferevent_flush(node_peer, EV_WRITE, BEV_FINISHED);
	node_run(SETTLE_MS);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	node_begin();
	try_requests((struct bytes){data, size});
	try_replies((struct bytes){data, size});
	node_end();
	return 0;
}
