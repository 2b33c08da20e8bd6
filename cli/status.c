/* tickrelay status */
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/http_client.h"
#include "cli/output.h"

static void print_drops(json_t *drops)
{
	static const struct column COLUMNS[] = {
		{"DROPPED AS", "reason"}, {"PACKETS", "count"}, {0}};
	json_t *rows = json_array();

	for (void *at = json_object_iter(drops); at; at = json_object_iter_next(drops, at))
		if (json_integer_value(json_object_iter_value(at)))
			json_array_append_new(rows, json_pack("{sssO}", "reason",
							      json_object_iter_key(at), "count",
							      json_object_iter_value(at)));
	if (json_array_size(rows)) {
		putchar('\n');
		print_table(COLUMNS, rows);
	}
	json_decref(rows);
}

static void print_status(json_t *status)
{
	static const struct column FACTS[] = {
		{"Node", "node"},
		{"State", "state"},
		{"Problem", "problem"},
		{"Figures", "figures"},
		{"Rooms", "rooms"},
		{"Players", "players"},
		{"Load", "load"},
		{"Driver", "port.driver"},
		{"Link", "port.link"},
		{"Steering", "port.steering"},
		{"Astray", "totals.astray"},
		{"Redis", "redis.url"},
		{"Redis error", "redis.error"},
		{"Replay error", "replays.error"},
		{0},
	};
	static const struct column CORES[] = {
		{"CORE", "core"},
		{"PORT", "udp_port"},
		{"ROOMS", "rooms"},
		{"PLAYERS", "players"},
		{"BUSY", "busy"},
		{"RX PPS", "rx_pps"},
		{"TX PPS", "tx_pps"},
		{"RX PACKETS", "rx_packets"},
		{"TX PACKETS", "tx_packets"},
		{"LATE P99 US", "tick_lateness_us.p99"},
		{0},
	};
	const json_t *cores = json_object_get(status, "cores");

	if (json_is_true(json_object_get(status, "stale")))
		put_text(status, "figures", "not live: the dataplane is not heard from");
	print_facts(FACTS, status);
	if (json_array_size(cores)) {
		putchar('\n');
		print_table(CORES, cores);
	}
	print_drops(json_object_get(json_object_get(status, "totals"), "drops"));
}

int show_status(struct invocation *call)
{
	struct error error;
	invocation_parse(call, NULL);

	json_t *status = http_fetch_json(invocation_config(call), "/status", &error);
	if (!status)
		return invocation_fail(call, "unavailable", "%s", error.text);
	if (call->json)
		print_json(status);
	else
		print_status(status);
	bool ready = strcmp(text_at(status, "state"), "ready") == 0;
	json_decref(status);
	return ready ? EXIT_SUCCESS : EXIT_FAILURE;
}
