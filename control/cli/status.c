/* tickrelay status */
#include <event2/buffer.h>
#include <event2/http.h>
#include <stdlib.h>

#include "control/basics.h"
#include "control/cli/commands.h"
#include "control/cli/output.h"
#include "control/http/server.h"

enum { TIMEOUT_S = 5 };

struct fetch {
	struct event_base *loop;
	json_t *status;
};

static void on_response(struct evhttp_request *response, void *context)
{
	struct fetch *fetch = context;
	event_base_loopexit(fetch->loop, NULL);
	if (!response || evhttp_request_get_response_code(response) != HTTP_OK)
		return;
	struct evbuffer *body = evhttp_request_get_input_buffer(response);
	fetch->status = json_loadb((const char *)evbuffer_pullup(body, -1),
				   evbuffer_get_length(body), 0, NULL);
}

static json_t *fetch_status(const struct address *address)
{
	char host[ADDRESS_TEXT_BYTES], authority[ADDRESS_TEXT_BYTES];
	struct fetch fetch = {.loop = must(event_base_new())};
	struct evhttp_connection *connection = must(evhttp_connection_base_new(
		fetch.loop, NULL, http_host(address, host), address->port));
	struct evhttp_request *request = must(evhttp_request_new(on_response, &fetch));

	evhttp_connection_set_timeout(connection, TIMEOUT_S);
	evhttp_add_header(evhttp_request_get_output_headers(request), "Host",
			  address_format(address, authority));
	if (evhttp_make_request(connection, request, EVHTTP_REQ_GET, "/status") == 0)
		event_base_dispatch(fetch.loop);
	evhttp_connection_free(connection);
	event_base_free(fetch.loop);
	return fetch.status;
}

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

static void print_status(const json_t *status)
{
	static const struct column FACTS[] = {
		{"Node", "node"},
		{"State", "state"},
		{"Problem", "problem"},
		{"Rooms", "rooms"},
		{"Players", "players"},
		{"Load", "load"},
		{"Driver", "port.driver"},
		{"Link", "port.link"},
		{"Steering", "port.steering"},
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

	print_facts(FACTS, status);
	if (json_array_size(cores)) {
		putchar('\n');
		print_table(CORES, cores);
	}
	print_drops(json_object_get(json_object_get(status, "totals"), "drops"));
}

int show_status(struct invocation *call)
{
	char shown[ADDRESS_TEXT_BYTES];
	invocation_parse(call, NULL);
	const struct address *address = &invocation_config(call)->status.listen;

	json_t *status = fetch_status(address);
	if (!status)
		return invocation_fail(call, "unavailable",
				       "no status at http://%s/status; start tickrelay-control, or "
				       "name its settings with --config",
				       address_format(address, shown));
	if (call->json)
		print_json(status);
	else
		print_status(status);
	bool ready = strcmp(text_at(status, "state"), "ready") == 0;
	json_decref(status);
	return ready ? EXIT_SUCCESS : EXIT_FAILURE;
}
