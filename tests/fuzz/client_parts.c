/*
 * The C client's replica and direct paths, past the tags. An input is parts: the relay's SCHEMA,
 * STATE, MAIL and PEERS, or else what the player in seat 1 sends on its direct path.
 */
#include "client/c/base/direct_path.h"
#include "client/c/core/client.h"
#include "tests/fuzz/fuzz.h"

enum { STEP_US = 20 * US_PER_MS };

static tickrelay_client *connected_client(void)
{
	struct ticket ticket = {
		.room = "m", .player = "ann", .node_count = 1, .nodes = {{.port = 1}}};
	char text[TICKET_TEXT_BYTES_MAX];
	tickrelay_options options = {.size = sizeof options, .tick_events = true, .direct = true};
	tickrelay_client *client;
	ticket_encode(&ticket, text);
	REQUIRE(tickrelay_new(&client, text, &options) == TICKRELAY_OK);
	client->phase = PHASE_CONNECTED;
	client->ever_joined = true;
	client->connection.welcome = (struct welcome){
		.flags = WELCOME_STATE | WELCOME_PREVIEWS | WELCOME_DIRECT, .tick_hz = 20};
	tick_clock_start(&client->clock, 20, 0, 0);
	direct_connect(client);
	return client;
}

static void use_entity(tickrelay_client *client, uint32_t id)
{
	float value[ENTITY_BYTES_MAX / sizeof(float)];
	tickrelay_bytes command;
	for (int property = 0; property < PROPERTIES_MAX; property++) {
		tickrelay_interpolate_property(client, id, property, client->now_us, value,
					       sizeof value / sizeof *value);
		size_t size = tickrelay_get(client, id, property, value, sizeof value);
		REQUIRE(size <= sizeof value);
		tickrelay_set(client, id, property, value, size);
	}
	size_t count = 0;
	while (tickrelay_get_command(client, id, count, &command))
		count++;
	if (count)
		REQUIRE(tickrelay_apply_commands(client, id, count) != TICKRELAY_NO_SUCH_ENTITY);
	tickrelay_add_command(client, id, "up", 2);
	tickrelay_jump(client, id);
	tickrelay_take(client, id);
}

static void take_events(tickrelay_client *client)
{
	for (tickrelay_event event = TICKRELAY_INIT(tickrelay_event);
	     tickrelay_next_event(client, &event);) {
		REQUIRE(event.type != TICKRELAY_EVENT_PREVIEW || event.seat == 1);
		if (event.type == TICKRELAY_EVENT_ENTER || event.type == TICKRELAY_EVENT_CHANGE)
			use_entity(client, event.entity);
	}
	replica_queue_edits(client);
}

static void take_part(tickrelay_client *client, struct direct_path *peer, struct part *part)
{
	uint8_t datagram[DATAGRAM_BYTES_MAX];
	struct address to;
	if (part->kind == PART_SCHEMA) {
		replica_take_schema(client, &part->body);
	} else if (part->kind == PART_STATE) {
		replica_take_state(client, &part->body, 0);
	} else if (part->kind == PART_MAIL) {
		channels_take_part(client, part, true);
	} else if (part->kind == PART_PEERS) {
		direct_take_peers(client, &part->body);
	} else {
		direct_path_queue(peer, part->kind, read_rest(&part->body), (struct bytes){0},
				  client->now_us);
		direct_receive(client,
			       (struct bytes){datagram, direct_path_transmit(peer, datagram,
									     client->now_us)});
	}
	for (unsigned sent = 0; direct_transmit(client, datagram, &to); sent++)
		REQUIRE(sent < DIRECT_ACTORS_MAX);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	tickrelay_client *client = connected_client();
	struct direct_path peer = {0};
	struct reader parts = reader_of(data, size);
	direct_path_open(&peer, &(struct introduction){.key = {1}}, 1, 0);
	for (struct part part;
	     read_part(&parts, &part) && reader_left(&part.body) <= PARTS_BYTES_MAX;) {
		client->now_us += STEP_US;
		take_part(client, &peer, &part);
		take_events(client);
	}
	tickrelay_free(client);
	return 0;
}
