/* tickrelay bots */
#include "cli/bots/bots.h"

#include <sodium.h>
#include <string.h>

#include "cli/api_client.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "control/base/memory.h"
#include "protocol/room_settings.h"

/* Beyond an input's own bytes: its header, and slack to catch up after a loss. */
enum { INPUT_ALLOWANCE_BYTES = 128 };

/* The moves that a bot made while its uplink was down arrive together. */
enum { SPEED_SLACK_MS = 10000 };

struct wishes {
	uint32_t rooms, players, seconds, tick_hz, input_bytes;
	const char *mode, *settings;
};

static volatile sig_atomic_t stop_asked;

static void on_stop_signal(int number)
{
	(void)number;
	stop_asked = 1;
}

static enum bots_mode mode_of(const struct wishes *wishes)
{
	return strcmp(wishes->mode, "state") == 0 ? BOTS_STATE : BOTS_LOCKSTEP;
}

static json_t *property(const char *name, const char *type, int length, const char *readers)
{
	return json_pack("{sssssissss}", "name", name, "type", type, "length", length, "write",
			 "owner", "see", readers);
}

static void describe_world(json_t *request, unsigned players)
{
	json_t *position = property("position", "f32", 2, "everyone");
	put_number(position, "min", 0);
	put_number(position, "max", bots_map_side(players));
	put(request, "schema",
	    json_pack(
		    "{s[oooo]sssssisi}", "properties", position,
		    property("score", "u32", 1, "everyone"), property("secret", "u32", 1, "owner"),
		    property("note", "bytes", BOTS_NOTE_BYTES, "everyone"), "position", "position",
		    "spawn", "everyone", "cell_size", BOTS_CELL_SIZE, "max_speed", 2 * BOTS_SPEED));
	put_number(request, "entities", BOTS_ENTITIES_EACH * players);
	put_number(request, "speed_slack_ms", SPEED_SLACK_MS);
}

static json_t *create_requests(const struct invocation *call, const struct wishes *wishes)
{
	json_t *requests = json_array(), *players = json_array(), *common = json_object();
	uint32_t run = randombytes_random();

	for (unsigned i = 1; i <= wishes->players; i++)
		json_array_append_new(players, json_sprintf("bot-%u", i));
	put(common, "players", players);
	put_text(common, "mode", wishes->mode);
	put_number(common, "tick_hz", wishes->tick_hz);
	uint32_t input_rate = wishes->tick_hz * (wishes->input_bytes + INPUT_ALLOWANCE_BYTES);
	if (input_rate > room_settings_default().input_bytes_per_s)
		put_number(common, "input_bytes_per_s", input_rate);
	if (mode_of(wishes) == BOTS_STATE)
		describe_world(common, wishes->players);
	invocation_add_settings(call, common, wishes->settings);
	put_text(common, "op", "create");
	for (unsigned i = 1; i <= wishes->rooms; i++) {
		json_t *request = json_copy(common);
		put(request, "room", json_sprintf("bots-%08x-%u", run, i));
		json_array_append_new(requests, request);
	}
	json_decref(common);
	return requests;
}

/* Rooms that bots did not play to the end would hold their seats for minutes. */
static void close_rooms(const struct config *config, const json_t *replies)
{
	json_t *requests = json_array();
	for (size_t i = 0; i < json_array_size(replies); i++) {
		const json_t *reply = json_array_get(replies, i);
		if (reply_is_ok(reply))
			json_array_append_new(requests, json_pack("{ssss}", "op", "close", "room",
								  text_at(reply, "room")));
	}
	json_decref(ask_fleet(config, requests));
	json_decref(requests);
}

static struct bots_room room_of(const json_t *reply)
{
	json_t *tickets = json_object_get(reply, "tickets");
	const char **texts = allocate_zeroed(json_object_size(tickets) * sizeof *texts);
	struct bots_room room = {.tickets = texts};

	for (void *at = json_object_iter(tickets); at; at = json_object_iter_next(tickets, at))
		texts[room.ticket_count++] = json_string_value(json_object_iter_value(at));
	return room;
}

static bool play(const struct wishes *wishes, const json_t *replies, struct bots_verdict *verdict)
{
	struct bots_room *rooms = allocate_zeroed(wishes->rooms * sizeof *rooms);
	struct bots_plan plan = {.room_count = wishes->rooms,
				 .rooms = rooms,
				 .seconds = wishes->seconds,
				 .input_bytes = wishes->input_bytes,
				 .stop = &stop_asked,
				 .mode = mode_of(wishes)};

	for (unsigned i = 0; i < wishes->rooms; i++)
		rooms[i] = room_of(json_array_get(replies, i));
	signal(SIGINT, on_stop_signal);
	signal(SIGTERM, on_stop_signal);
	bool played = bots_play(&plan, verdict);
	for (unsigned i = 0; i < wishes->rooms; i++)
		free((void *)rooms[i].tickets);
	free(rooms);
	return played;
}

static int report(const struct invocation *call, enum bots_mode mode,
		  const struct bots_verdict *verdict)
{
#define AS_FIGURE(name, modes, help) {{help, #name}, BOTS_##modes, verdict->name},
	const struct {
		struct column column;
		enum bots_mode modes;
		uint64_t value;
	} figures[] = {BOTS_FIGURES(AS_FIGURE)};
	struct column columns[sizeof figures / sizeof *figures + 1] = {0};
	json_t *json = json_pack("{sb}", "ok", verdict->passed);

	for (size_t i = 0, shown = 0; i < sizeof figures / sizeof *figures; i++)
		if (figures[i].modes & mode) {
			columns[shown++] = figures[i].column;
			put_number(json, figures[i].column.path, figures[i].value);
		}
	put_text(json, "problem", verdict->passed ? NULL : verdict->problem);
	if (call->json) {
		print_json(json);
	} else {
		print_facts(columns, json);
		if (verdict->passed)
			print_line(
				"Passed: every bot stayed to the end, and each room's bots agree.");
		else
			print_line("Failed: %s", verdict->problem);
	}
	json_decref(json);
	return verdict->passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int play_and_report(const struct invocation *call, const struct wishes *wishes,
			   const json_t *replies)
{
	struct bots_verdict verdict;
	for (size_t i = 0; i < json_array_size(replies); i++) {
		const json_t *reply = json_array_get(replies, i);
		if (!reply_is_ok(reply))
			return invocation_fail(call, text_at(reply, "error"),
					       "cannot create room %zu of %u: %s", i + 1,
					       wishes->rooms, text_at(reply, "message"));
	}
	if (!play(wishes, replies, &verdict))
		return invocation_fail(call, "cannot_play", "%s", verdict.problem);
	return report(call, mode_of(wishes), &verdict);
}

int run_bots(struct invocation *call)
{
	struct wishes wishes = {
		.rooms = 1, .players = 10, .seconds = 10, .input_bytes = 16, .mode = "lockstep"};
	const struct flag flags[] = {
		{"rooms", "N", "Rooms to create (default 1)", .number = &wishes.rooms, 1, 100000},
		{"players", "N", "Bots in each (default 10)", .number = &wishes.players, 1,
		 STATE_PLAYERS_MAX},
		{"seconds", "N", "Length of play (default 10)", .number = &wishes.seconds, 1,
		 8640000},
		{"tick-hz", "N", "Ticks a second (default 15, or 20 in state rooms)",
		 .number = &wishes.tick_hz, 1, 240},
		{"input-bytes", "N", "Size of each lockstep input (default 16)",
		 .number = &wishes.input_bytes, 1, INPUT_BYTES_MAX},
		{"mode", "MODE", "lockstep (the default) or state", .text = &wishes.mode},
		{"settings", "JSON", "More fields for each create request",
		 .text = &wishes.settings},
		{0},
	};
	invocation_parse(call, flags);
	if (!wishes.tick_hz)
		wishes.tick_hz = mode_of(&wishes) == BOTS_STATE ? 20 : 15;

	const struct config *config = invocation_config(call);
	json_t *requests = create_requests(call, &wishes), *replies = ask_fleet(config, requests);
	int status = play_and_report(call, &wishes, replies);
	if (status != EXIT_SUCCESS)
		close_rooms(config, replies);
	json_decref(requests);
	json_decref(replies);
	return status;
}
