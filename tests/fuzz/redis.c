/*
 * All that control reads from Redis. An input is tried as the bytes of a connection, and as a
 * Sentinel's. Then each of its lines is one of these:
 *
 *   SCRIPT WORD|WORD...       the next reply of that script, with its records and profiles
 *   peer JSON<tab>BASE64      a message from another node; more may follow after a tab
 *   return                    the newest handover that this node sent comes back to it
 *   takeover                  a player asks for the room whose instance is all 01s
 *   evidence OWNER            the dataplane describes that room, with these bytes as its owner
 *   wait                      half a second passes
 *   rest                      control comes to rest, as it does between two inputs
 *   -ERROR                    an error reply
 *   anything else             a request
 */
#include "control/api/fields.h"
#include "control/api/values.h"
#include "control/redis/redirect.h"
#include "control/redis/size_limit.h"
#include "control/rooms/link.h"
#include "protocol/numbers.h"
#include "protocol/ticket.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/node/node.h"

enum { LINES_MAX = 24, WAIT_MS = 500, PIECE_OF_STREAM_BYTES = 3 };

#define AS_PREFIX(name) #name " ",
static const char *const SCRIPT_PREFIXES[SCRIPT_COUNT] = {SCRIPTS(AS_PREFIX)};

static bool take_prefix(struct bytes *line, const char *prefix)
{
	size_t size = strlen(prefix);
	if (line->size < size || memcmp(line->data, prefix, size) != 0)
		return false;
	*line = (struct bytes){line->data + size, line->size - size};
	return true;
}

static char *text_of(struct bytes line)
{
	return must(strndup((const char *)line.data, line.size));
}

static void deliver_peer_message(const char *text)
{
	fake_redis_add_entry(&fuzzed_node.keyspace.peer_rpc,
			     (struct bytes){(const uint8_t *)text, strlen(text)});
}

static void try_peer_message(struct bytes line)
{
	char *text = text_of(line);
	for (char *tab; (tab = strchr(text, '\t'));)
		*tab = '\n';
	deliver_peer_message(text);
	free(text);
}

static void try_error(struct bytes line)
{
	char *text = text_of(line);
	struct redirect redirect = redirect_of(text, &(struct redis_server){"sender", 6379});
	REQUIRE(*redirect.server.host && redirect.server.port && hint_for_reply(text));
	free(text);
}

static void request_takeover(void)
{
	struct ipc_takeover_request message = {.epoch = 1};
	memset(message.instance, 1, INSTANCE_BYTES);
	fake_dataplane_forge(IPC_TAKEOVER_REQUEST, BYTES_OF(message));
}

static void describe_evidence(struct bytes owner)
{
	struct ipc_evidence message = {.room = {.identity.name = "m",
						.settings = room_settings_default(),
						.epoch = 1,
						.seats = 2}};
	memset(message.room.identity.instance, 1, INSTANCE_BYTES);
	memcpy(&message.owner, owner.data, min(owner.size, sizeof message.owner));
	fake_dataplane_forge(IPC_EVIDENCE, BYTES_OF(message));
}

/* A room's settings, as `get` shows them, ask for the same room, however it spelled them. */
static void check_settings(const struct api_request *request)
{
	struct api_request again;
	struct error error;
	json_t *json = json_deep_copy(request->json);
	for (void *at = json_object_iter(request->json); at;
	     at = json_object_iter_next(request->json, at))
		for (unsigned i = 0; i < ROOM_SETTING_COUNT; i++)
			if (value_spells(json_object_iter_key(at), ROOM_SETTING_TABLE[i].name))
				json_object_del(json, json_object_iter_key(at));
	json_object_update_new(json, settings_json(&request->settings));
	char *text = must(json_dumps(json, JSON_COMPACT));

	REQUIRE(request_read(&again, text, strlen(text), request->keyspace, &error));
	REQUIRE(!memcmp(&again.settings, &request->settings, sizeof again.settings));
	request_free(&again);
	json_decref(json);
	free(text);
}

static void check_tickets(json_t *tickets, const char *room)
{
	for (void *at = json_object_iter(tickets); at; at = json_object_iter_next(tickets, at)) {
		struct ticket ticket;
		const char *text = json_string_value(json_object_iter_value(at));
		REQUIRE(text && ticket_decode(&ticket, text) == TICKET_OK);
		REQUIRE(!strcmp(ticket.player, json_object_iter_key(at)));
		REQUIRE(!strcmp(ticket.room, room));
	}
}

/* The engine must take all that control lets through. */
static void check_reply(const char *text, const struct api_request *request, bool valid)
{
	json_t *reply = json_loads(text, JSON_ALLOW_NUL, NULL);
	const char *error = text_at(reply, "error");

	REQUIRE(json_is_boolean(json_object_get(reply, "ok")));
	REQUIRE(json_is_true(json_object_get(reply, "ok")) || *text_at(reply, "message"));
	REQUIRE(valid || !strcmp(error, "invalid_request"));
	REQUIRE(strcmp(error, "internal") != 0);
	check_tickets(json_object_get(reply, "tickets"), request->room);
	json_decref(reply);
}

/* The reply is this request's own only if no earlier one can still be under way. */
static void try_request(struct bytes line, bool *alone)
{
	struct api_request request;
	struct error error;
	bool valid = request_read(&request, (const char *)line.data, line.size,
				  &fuzzed_node.keyspace, &error);
	if (valid && request.op == OP_CREATE)
		check_settings(&request);
	*alone &= !valid || (request.op != OP_DRAIN && request.op != OP_FIND);

	fake_redis_add_entry(&fuzzed_node.keyspace.requests, line);
	node_run(0);
	if (*alone)
		check_reply(fake_redis_reply(), &request, valid);
	request_free(&request);
}

static bool try_forging(struct bytes line)
{
	for (enum lua_script script = 0; script < SCRIPT_COUNT; script++)
		if (take_prefix(&line, SCRIPT_PREFIXES[script])) {
			fake_redis_forge(script, line);
			return true;
		}
	return false;
}

static void rest(bool *alone)
{
	node_end();
	node_begin();
	*alone = true;
}

static void try_line(struct bytes line, bool *alone)
{
	if (try_forging(line))
		*alone = false;
	else if (take_prefix(&line, "peer "))
		try_peer_message(line);
	else if (take_prefix(&line, "return"))
		deliver_peer_message(fake_redis_handover());
	else if (take_prefix(&line, "takeover"))
		request_takeover();
	else if (take_prefix(&line, "evidence "))
		describe_evidence(line);
	else if (take_prefix(&line, "wait"))
		node_run(WAIT_MS);
	else if (take_prefix(&line, "rest"))
		rest(alone);
	else if (take_prefix(&line, "-"))
		try_error(line);
	else
		try_request(line, alone);
	node_run(0);
}

static redisReader *parse_limited(struct bytes stream, size_t piece)
{
	redisReader *parser = must(redisReaderCreate());
	struct size_limit size_limit = {0};
	for (size_t taken = 0, arrived = 0; arrived < stream.size;) {
		arrived = min(arrived + piece, stream.size);
		taken += size_limit_feed(&size_limit, parser, (const char *)stream.data + taken,
					 arrived - taken);
	}
	return parser;
}

/* What hiredis is given must not depend on how the bytes arrive. */
static void try_stream(struct bytes stream)
{
	redisReader *whole = parse_limited(stream, stream.size),
		    *pieces = parse_limited(stream, PIECE_OF_STREAM_BYTES);
	REQUIRE(whole->len <= stream.size && whole->len == pieces->len);
	REQUIRE(!memcmp(whole->buf, pieces->buf, whole->len));
	redisReaderFree(whole);
	redisReaderFree(pieces);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct reader input = reader_of(data, size);
	bool alone = true;

	try_stream((struct bytes){data, size});
	node_begin();
	fake_sentinel_answer((struct bytes){data, size});
	for (unsigned lines = 0; lines < LINES_MAX && reader_left(&input); lines++) {
		const uint8_t *end = memchr(input.at, '\n', reader_left(&input));
		try_line(end ? read_bytes(&input, (size_t)(end - input.at)) : read_rest(&input),
			 &alone);
		read_u8(&input);
	}
	node_end();
	return 0;
}
