/* tickrelay room ..., and tickrelay find */
#include <stdlib.h>

#include "cli/api_client.h"
#include "cli/output.h"
#include "common/lines.h"
#include "common/text.h"
#include "control/base/memory.h"
#include "control/redis/size_limit.h"
#include "protocol/room_settings.h"

static json_t *text_to_json(const struct invocation *call, const char *text)
{
	json_t *value = json_string(text);
	if (!value)
		exit(invocation_fail(call, "invalid_request", "%s: is not UTF-8; convert it",
				     text));
	return value;
}

static void put_if_given(const struct invocation *call, json_t *request, const char *key,
			 const char *text)
{
	if (text)
		put(request, key, text_to_json(call, text));
}

static json_t *request_for(const struct invocation *call, const char *op)
{
	json_t *request = json_pack("{ss}", "op", op);
	if (call->arguments.operand_count)
		put_if_given(call, request, "room", call->arguments.operands[0]);
	return request;
}

static void print_state(json_t *reply)
{
	print_line("Room %s on %s is %s.", text_at(reply, "room"), text_at(reply, "node"),
		   text_at(reply, "state"));
}

static void print_tickets(json_t *reply)
{
	static const struct column COLUMNS[] = {{"PLAYER", "player"}, {"TICKET", "ticket"}, {0}};
	json_t *tickets = json_object_get(reply, "tickets"), *rows = json_array();

	for (void *at = json_object_iter(tickets); at; at = json_object_iter_next(tickets, at))
		json_array_append_new(rows, json_pack("{sssO}", "player", json_object_iter_key(at),
						      "ticket", json_object_iter_value(at)));
	print_state(reply);
	if (json_array_size(rows))
		print_table(COLUMNS, rows);
	json_decref(rows);
}

/* A flag for each of the room's settings. Control checks the values. */
struct setting_flags {
	char names[ROOM_SETTING_COUNT][32];
	const char *values[ROOM_SETTING_COUNT];
};

static void add_setting_flags(struct flag *flags, struct setting_flags *settings)
{
	static const char *const VALUE_NAMES[] = {[SETTING_NUMBER] = "N",
						  [SETTING_FLAG] = "true|false",
						  [SETTING_LATE] = "next|drop",
						  [SETTING_MODE] = "lockstep|state",
						  [SETTING_KINDS] = "N,N..."};

	for (unsigned i = 0; i < ROOM_SETTING_COUNT; i++) {
		const struct room_setting *setting = &ROOM_SETTING_TABLE[i];
		char *name = settings->names[i];
		format_into(name, sizeof settings->names[i], "%s", setting->name);
		for (char *at = name; (at = strchr(at, '_'));)
			*at = '-';
		flags[i] = (struct flag){name, VALUE_NAMES[setting->type], setting->help,
					 .text = &settings->values[i]};
	}
}

static void put_settings(const struct invocation *call, json_t *request,
			 const struct setting_flags *settings)
{
	for (unsigned i = 0; i < ROOM_SETTING_COUNT; i++) {
		const char *text = settings->values[i];
		if (!text)
			continue;
		bool bare_list = ROOM_SETTING_TABLE[i].type == SETTING_KINDS && *text != '[';
		char *spelt = allocate_text(bare_list ? "[%s]" : "%s", text);
		json_t *value = json_loads(spelt, JSON_DECODE_ANY, NULL);
		put(request, ROOM_SETTING_TABLE[i].name, value ? value : text_to_json(call, text));
		free(spelt);
	}
}

/* Only a state room has a schema, so the mode may be left out. */
static void put_schema(const struct invocation *call, json_t *request, const char *path)
{
	json_error_t problem;
	struct error error;
	char *text = must(malloc(REQUEST_BYTES_MAX + 1));
	if (!text_file_read(text, REQUEST_BYTES_MAX, path, &error))
		exit(invocation_fail(call, "invalid_request", "--schema: %s", error.text));
	json_t *schema = json_loads(text_skip_space(text), JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL,
				    &problem);
	free(text);
	if (!schema)
		exit(invocation_fail(call, "invalid_request", "--schema: %s:%d: not valid JSON: %s",
				     path, problem.line, problem.text));
	put(request, "schema", schema);
	put_text(request, "mode", "state");
}

int room_create(struct invocation *call)
{
	enum { OWN_FLAGS = 5 };
	const char *metadata = NULL, *more = NULL, *region = NULL, *label = NULL, *schema = NULL;
	struct setting_flags settings = {0};
	struct flag flags[OWN_FLAGS + ROOM_SETTING_COUNT + 1] = {
		{"metadata", "TEXT", "What every player is given at the start", .text = &metadata},
		{"region", "NAME", "Only a node in this region", .text = &region},
		{"label", "LABEL", "Only a node with this label", .text = &label},
		{"schema", "FILE", "Make it a state room, with this schema", .text = &schema},
		{"settings", "JSON", "More fields for the request", .text = &more},
	};
	add_setting_flags(flags + OWN_FLAGS, &settings);
	invocation_parse(call, flags);

	json_t *request = request_for(call, "create"), *players = json_array();
	for (unsigned i = 1; i < call->arguments.operand_count; i++)
		json_array_append_new(players, text_to_json(call, call->arguments.operands[i]));
	put(request, "players", players);
	put_if_given(call, request, "metadata", metadata);
	put_if_given(call, request, "region", region);
	put_if_given(call, request, "labels", label);
	if (schema)
		put_schema(call, request, schema);
	put_settings(call, request, &settings);
	invocation_add_settings(call, request, more);
	return print_reply(call, api_call(call, request), print_tickets);
}

static void print_ticket(json_t *reply)
{
	print_line("%s", text_at(reply, "ticket"));
}

int room_ticket(struct invocation *call)
{
	const char *role = NULL, *replaces = NULL, *metadata = NULL;
	const struct flag flags[] = {
		{"role", "ROLE", "player, spectator or authority", .text = &role},
		{"replaces", "PLAYER", "Take this player's seat", .text = &replaces},
		{"metadata", "TEXT", "What the others are told of the newcomer", .text = &metadata},
		{0},
	};
	invocation_parse(call, flags);

	json_t *request = request_for(call, "ticket");
	put_if_given(call, request, "player", call->arguments.operands[1]);
	put_if_given(call, request, "role", role);
	put_if_given(call, request, "replaces", replaces);
	put_if_given(call, request, "metadata", metadata);
	return print_reply(call, api_call(call, request), print_ticket);
}

static void print_list(json_t *reply)
{
	static const struct column COLUMNS[] = {
		{"ROOM", "room"},       {"MODE", "mode"},
		{"STATE", "state"},     {"NODE", "node"},
		{"HZ", "tick_hz"},      {"FREE SEATS", "free_seats"},
		{"CREATED", "created"}, {0}};
	json_t *rooms = json_object_get(reply, "rooms");
	for (size_t i = 0; i < json_array_size(rooms); i++)
		put_creation_time(json_array_get(rooms, i), "created");
	if (json_array_size(rooms))
		print_table(COLUMNS, rooms);
	else
		puts("No room is open.");
}

int room_list(struct invocation *call)
{
	invocation_parse(call, NULL);
	json_t *reply = api_call(call, request_for(call, "list"));

	while (*text_at(reply, "next")) {
		json_t *request = request_for(call, "list");
		json_t *earlier = reply, *rooms = json_object_get(earlier, "rooms");
		put_text(request, "after", text_at(earlier, "next"));
		reply = api_call(call, request);
		json_array_extend(rooms, json_object_get(reply, "rooms"));
		json_object_set(reply, "rooms", rooms);
		json_decref(earlier);
	}
	return print_reply(call, reply, print_list);
}

static void print_room(json_t *reply)
{
	static const struct column FACTS[] = {
		{"Room", "room"},
		{"Mode", "mode"},
		{"State", "state"},
		{"Node", "node"},
		{"Standby", "standby"},
		{"Created", "created"},
		{"Hz", "tick_hz"},
		{"Frames", "frames"},
		{"Frame held ms", "held_ms"},
		{"Players", "players"},
		{"Free seats", "free_seats"},
		{"Desyncs", "desyncs"},
		{"Replay", "replay.path"},
		{"Replay error", "replay.error"},
		{0},
	};
	static const struct column SEATS[] = {
		{"SEAT", "seat"},
		{"PLAYER", "player"},
		{"ROLE", "role"},
		{"STATE", "state"},
		{"RTT MS", "quality.rtt_ms"},
		{"JITTER MS", "quality.jitter_ms"},
		{"LOSS UP", "quality.loss_up"},
		{"LOSS DOWN", "quality.loss_down"},
		{"RECENT UP", "quality.recent_loss_up"},
		{"RECENT DOWN", "quality.recent_loss_down"},
		{"STALLS", "quality.stalls"},
		{"RECONNECTS", "quality.reconnects"},
		{0},
	};
	put_creation_time(reply, "created");
	print_facts(FACTS, reply);
	putchar('\n');
	json_t *seats = json_object_get(reply, "seats");
	for (size_t i = 0; i < json_array_size(seats); i++)
		if (json_is_true(json_object_get(json_array_get(seats, i), "awaited")))
			put_text(json_array_get(seats, i), "state", "awaited");
	print_table(SEATS, seats);
}

static void print_kicked(json_t *reply)
{
	print_line("%s is out of room %s.", text_at(reply, "player"), text_at(reply, "room"));
}

static int run_plain(struct invocation *call, const char *op, reply_printer *print)
{
	invocation_parse(call, NULL);
	json_t *request = request_for(call, op);
	if (call->arguments.operand_count > 1)
		put_if_given(call, request, "player", call->arguments.operands[1]);
	return print_reply(call, api_call(call, request), print);
}

int room_show(struct invocation *call)
{
	return run_plain(call, "get", print_room);
}

int room_kick(struct invocation *call)
{
	return run_plain(call, "kick", print_kicked);
}

/* Its verb is the request's op. */
int room_change_state(struct invocation *call)
{
	return run_plain(call, call->subcommand->name + strlen("room "), print_state);
}

static void print_found(json_t *reply)
{
	static const struct column COLUMNS[] = {{"PLAYER", "player"},
						{"ROOM", "room"},
						{"NODE", "node"},
						{"SEAT", "seat"},
						{"ROLE", "role"},
						{"STATE", "state"},
						{0}};
	const json_t *seats = json_object_get(reply, "seats"),
		     *unanswered = json_object_get(reply, "unanswered");
	if (json_array_size(seats))
		print_table(COLUMNS, seats);
	else
		print_line("No seat was found under that name.");
	for (size_t i = 0; i < json_array_size(unanswered); i++)
		print_line("Node %s did not answer, so its rooms were not searched.",
			   json_string_value(json_array_get(unanswered, i)));
}

int find_player(struct invocation *call)
{
	invocation_parse(call, NULL);
	json_t *request = json_pack("{ss}", "op", "find");
	put_if_given(call, request, "player", call->arguments.operands[0]);
	return print_reply(call, api_call(call, request), print_found);
}
