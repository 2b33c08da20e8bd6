/* tickrelay bots */
#include "cli/bots/bots.h"

#include <sodium.h>

#include "cli/api_client.h"
#include "cli/output.h"
#include "control/base/memory.h"
#include "protocol/room_settings.h"

/* Beyond an input's own bytes: its header, and slack to catch up after a loss. */
enum { INPUT_ALLOWANCE_BYTES = 128 };

/* The moves that a bot made while its uplink was down arrive together. */
enum { SPEED_SLACK_MS = 10000 };

struct bots_options {
	uint32_t rooms, players, seconds, tick_hz, input_bytes;
	const char *mode, *settings;
};

static enum bots_mode mode_of(const struct bots_options *options)
{
	return strcmp(options->mode, "state") == 0 ? BOTS_STATE : BOTS_LOCKSTEP;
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

static json_t *create_requests(const struct invocation *call, const struct bots_options *options)
{
	json_t *requests = json_array(), *players = json_array(), *common = json_object();
	uint32_t run = randombytes_random();

	for (unsigned i = 1; i <= options->players; i++)
		json_array_append_new(players, json_sprintf("bot-%u", i));
	put(common, "players", players);
	put_text(common, "mode", options->mode);
	put_number(common, "tick_hz", options->tick_hz);
	uint32_t input_rate = options->tick_hz * (options->input_bytes + INPUT_ALLOWANCE_BYTES);
	if (input_rate > room_settings_default().input_bytes_per_s)
		put_number(common, "input_bytes_per_s", input_rate);
	if (mode_of(options) == BOTS_STATE)
		describe_world(common, options->players);
	invocation_add_settings(call, common, options->settings);
	put_text(common, "op", "create");
	for (unsigned i = 1; i <= options->rooms; i++) {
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
	json_decref(api_call_many(config, requests));
	json_decref(requests);
}

static int report(const struct invocation *call, enum bots_mode mode,
		  const struct bots_results *results)
{
#define AS_FIGURE(name, modes, help) {{help, #name}, BOTS_##modes, results->name},
	const struct {
		struct column column;
		enum bots_mode modes;
		uint64_t value;
	} figures[] = {BOTS_FIGURES(AS_FIGURE)};
	struct column columns[sizeof figures / sizeof *figures + 1] = {0};
	json_t *json = json_pack("{sb}", "ok", results->passed);

	for (size_t i = 0, shown = 0; i < sizeof figures / sizeof *figures; i++)
		if (figures[i].modes & mode) {
			columns[shown++] = figures[i].column;
			put_number(json, figures[i].column.path, figures[i].value);
		}
	put_text(json, "problem", results->passed ? NULL : results->problem);
	if (call->json) {
		print_json(json);
	} else {
		print_facts(columns, json);
		if (results->passed)
			print_line(
				"Passed: every bot stayed to the end, and each room's bots agree.");
		else
			print_line("Failed: %s", results->problem);
	}
	json_decref(json);
	return results->passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int play_and_report(const struct invocation *call, const struct bots_options *options,
			   const json_t *replies)
{
	struct bots_results results;
	for (size_t i = 0; i < json_array_size(replies); i++) {
		const json_t *reply = json_array_get(replies, i);
		if (!reply_is_ok(reply))
			return invocation_fail(call, text_at(reply, "error"),
					       "cannot create room %zu of %u: %s", i + 1,
					       options->rooms, text_at(reply, "message"));
	}
	struct bots_plan plan = {replies, options->seconds, options->input_bytes, mode_of(options)};
	if (!bots_play(&plan, &results))
		return invocation_fail(call, "cannot_play", "%s", results.problem);
	return report(call, plan.mode, &results);
}

int run_bots(struct invocation *call)
{
	struct bots_options options = {
		.rooms = 1, .players = 10, .seconds = 10, .input_bytes = 16, .mode = "lockstep"};
	const struct flag flags[] = {
		{"rooms", "N", "Rooms to create (default 1)", .number = &options.rooms, 1, 100000},
		{"players", "N", "Bots in each (default 10)", .number = &options.players, 1,
		 STATE_PLAYERS_MAX},
		{"seconds", "N", "Length of play (default 10)", .number = &options.seconds, 1,
		 8640000},
		{"tick-hz", "N", "Ticks a second (default 15, or 20 in state rooms)",
		 .number = &options.tick_hz, 1, 240},
		{"input-bytes", "N", "Size of each lockstep input (default 16)",
		 .number = &options.input_bytes, 1, INPUT_BYTES_MAX},
		{"mode", "MODE", "lockstep (the default) or state", .text = &options.mode},
		{"settings", "JSON", "More fields for each create request",
		 .text = &options.settings},
		{0},
	};
	invocation_parse(call, flags);
	if (!options.tick_hz)
		options.tick_hz = mode_of(&options) == BOTS_STATE ? 20 : 15;

	const struct config *config = invocation_config(call);
	json_t *requests = create_requests(call, &options),
	       *replies = api_call_many(config, requests);
	int status = play_and_report(call, &options, replies);
	if (status != EXIT_SUCCESS)
		close_rooms(config, replies);
	json_decref(requests);
	json_decref(replies);
	return status;
}
