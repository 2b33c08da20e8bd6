/*
 * Prints the code's own tables for tests/docs/generate. Each line is one row: the name of its
 * table and then its cells, with tabs between them.
 */
#include <stdio.h>

#include "cli/bots/bots.h"
#include "common/config_table.h"
#include "gateway/core/counters.h"
#include "protocol/capture.h"
#include "protocol/checkpoint.h"
#include "protocol/counters.h"
#include "protocol/ipc.h"
#include "protocol/message.h"
#include "protocol/replay.h"
#include "protocol/room_settings.h"
#include "protocol/schema.h"

/* clang-format off */
#define PRINT_COUNTER(name, help) printf("%s\t%s\t%s\n", table, #name, help);
#define PRINT_NAMED(symbol, name, help) printf("%s\t%s\t%s\n", table, name, help);
#define PRINT_FIGURE(name, mode, help) printf("%s\t%s\t%s\t%s\n", table, #name, #mode, help);
#define PRINT_TABLE(name, rows, print_row) { const char *table = name; rows(print_row) }

/* The name by which tests/docs knows a limit, and its value. */
static const struct {
	const char *name;
	unsigned value;
} LIMITS[] = {
	{"actors", ACTORS_MAX},
	{"addressees", ADDRESSEES_MAX},
	{"capture_seconds", CAPTURE_SECONDS_MAX},
	{"connections", CONNECTIONS_MAX},
	{"cores", CORES_MAX},
	{"datagram", DATAGRAM_BYTES_MAX},
	{"desync_log", DESYNC_LOG_BYTES_MAX},
	{"desyncs_with_logs", DESYNCS_WITH_LOGS_MAX},
	{"direct_players", DIRECT_PLAYERS_MAX},
	{"entities", ENTITIES_MAX},
	{"entity", ENTITY_BYTES_MAX},
	{"evidence", EVIDENCE_BYTES_MAX},
	{"evidence_records", EVIDENCE_RECORDS_MAX},
	{"fleet_keys", FLEET_KEYS_MAX},
	{"former_holders", FORMER_HOLDERS_MAX},
	{"frame", FRAME_BYTES_MAX},
	{"gateway_url", GATEWAY_URL_BYTES_MAX},
	{"grid_side", GRID_SIDE_MAX},
	{"input", INPUT_BYTES_MAX},
	{"input_lead", INPUT_LEAD_FRAMES_MAX},
	{"kinds", KINDS_MAX},
	{"labels", LABELS_MAX},
	{"latest", LATEST_BYTES_MAX},
	{"latest_addressees", LATEST_ADDRESSEES_MAX},
	{"lockstep_seats", LOCKSTEP_SEATS_MAX},
	{"message", MESSAGE_DATA_BYTES_MAX},
	{"metadata", METADATA_BYTES_MAX},
	{"name", NAME_BYTES_MAX},
	{"origins", ORIGINS_MAX},
	{"outline", OUTLINE_BYTES_MAX},
	{"pieces", PIECES_MAX},
	{"players", PLAYERS_MAX},
	{"properties", PROPERTIES_MAX},
	{"property_name", PROPERTY_NAME_BYTES_MAX},
	{"redis_servers", REDIS_SERVERS_MAX},
	{"replay_block", REPLAY_BLOCK_BYTES_MAX},
	{"replay_records", REPLAY_RECORDS_BYTES_MAX},
	{"result", RESULT_BYTES_MAX},
	{"result_events", RESULT_EVENTS_MAX},
	{"roster", ROSTER_BYTES_MAX},
	{"seats", SEATS_MAX},
	{"snapshot", SNAPSHOT_BYTES_MAX},
	{"state_actors", STATE_ACTORS_MAX},
	{"state_players", STATE_PLAYERS_MAX},
	{"ticket_addresses", TICKET_ADDRESSES_MAX},
	{"ticket_gateways", TICKET_GATEWAYS_MAX},
	{"ticket_text", TICKET_TEXT_BYTES_MAX},
	{"wall_cells", WALL_CELLS_MAX},
};
/* clang-format on */

static void print_counters(void)
{
	PRINT_TABLE("totals", TOTALS, PRINT_COUNTER)
	PRINT_TABLE("gauges", GAUGES, PRINT_COUNTER)
	PRINT_TABLE("drops", DROPS, PRINT_NAMED)
	PRINT_TABLE("nic", NIC_TOTALS, PRINT_COUNTER)
	PRINT_TABLE("pools", POOLS, PRINT_NAMED)
	PRINT_TABLE("gateway_totals", GATEWAY_TOTALS, PRINT_COUNTER)
	PRINT_TABLE("gateway_drops", GATEWAY_DROPS, PRINT_COUNTER)
	PRINT_TABLE("gateway_closes", GATEWAY_CLOSES, PRINT_COUNTER)
	PRINT_TABLE("bots", BOTS_FIGURES, PRINT_FIGURE)
}

static void print_settings(void)
{
	for (unsigned i = 0; i < CONFIG_KEY_COUNT; i++) {
		const struct config_setting *setting = &CONFIG_TABLE[i];
		printf("settings\t%s\t%s\t", setting->section, setting->key);
		if (setting->read == config_read_number)
			printf("%u..%u", setting->min, setting->max);
		printf("\t%s\t%s\n", setting->preset ? setting->preset : "", setting->help);
	}
}

/* A state room's defaults are printed for no seats, and for as many as a room can have. */
static void print_room_settings(void)
{
	static const char *const TYPES[] = {
		[SETTING_NUMBER] = "number", [SETTING_FLAG] = "flag",   [SETTING_LATE] = "late",
		[SETTING_MODE] = "mode",     [SETTING_KINDS] = "kinds",
	};
	struct room_settings empty = room_settings_default_state(0);
	struct room_settings full = room_settings_default_state(SEATS_MAX);
	for (unsigned i = 0; i < ROOM_SETTING_COUNT; i++) {
		const struct room_setting *setting = &ROOM_SETTING_TABLE[i];
		const char *modes = "both";
		if (!room_setting_applies(i, MODE_STATE))
			modes = "lockstep";
		else if (!room_setting_applies(i, MODE_LOCKSTEP))
			modes = "state";
		printf("room_settings\t%s\t%s\t%s\t%u\t%u\t%u\t%u\t%u\t%s\n", modes, setting->name,
		       TYPES[setting->type], setting->min, setting->max, setting->preset,
		       room_settings_get(&empty, i), room_settings_get(&full, i), setting->help);
	}
}

int main(void)
{
	print_counters();
	print_settings();
	print_room_settings();
	for (size_t i = 0; i < sizeof LIMITS / sizeof *LIMITS; i++)
		printf("limits\t%s\t%u\n", LIMITS[i].name, LIMITS[i].value);
	return 0;
}
