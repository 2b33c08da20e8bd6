#include "control/http/server.h"

#include <arpa/inet.h>
#include <errno.h>
#include <event2/listener.h>

#include "common/log.h"
#include "common/text.h"
#include "control/base/token.h"
#include "control/http/assets.h"
#include "control/http/connection_limit.h"
#include "control/http/fleet_pages.h"
#include "control/http/metrics.h"
#include "control/http/reply.h"
#include "control/http/room_pages.h"

enum { WAITING_MAX = 64, SAMPLE_WAIT_MS = 3 * STATS_INTERVAL_MS };

typedef void page_server(const struct status_sources *sources, struct evhttp_request *request);

struct http {
	const struct status_sources *sources;
	struct token token;
	bool guarded_by_loopback; /* and by nothing else */
	bool unguarded;           /* so it may serve no name of a room or player */
	struct event *sample_overdue;
	struct waiting {
		struct evhttp_request *request;
		page_server *serve;
	} waiting[WAITING_MAX];
	unsigned waiting_count;
};

static void serve_status(const struct status_sources *sources, struct evhttp_request *request)
{
	reply_json(request, HTTP_OK, status_json(sources));
}

static void serve_metrics(const struct status_sources *sources, struct evhttp_request *request)
{
	metrics_write(evhttp_request_get_output_buffer(request), sources);
	reply_send(request, HTTP_OK, "text/plain; version=0.0.4; charset=utf-8");
}

static void serve_health(const struct status_sources *sources, struct evhttp_request *request)
{
	struct health health = lease_health(sources->lease);
	json_t *body = json_pack("{sbss}", "ok", health.healthy, "state", health.state);
	put_text(body, "problem", *health.problem ? health.problem : NULL);
	reply_json(request, health.healthy ? HTTP_OK : HTTP_SERVUNAVAIL, body);
}

void http_answer_waiting(void *context)
{
	struct http *http = context;
	evtimer_del(http->sample_overdue);
	while (http->waiting_count) {
		struct waiting waiting = http->waiting[--http->waiting_count];
		waiting.serve(http->sources, waiting.request);
	}
}

static void serve_after_sample(struct http *http, struct evhttp_request *request,
			       page_server *serve)
{
	if (!http->waiting_count)
		timer_set(http->sample_overdue, SAMPLE_WAIT_MS);
	http->waiting[http->waiting_count++] = (struct waiting){request, serve};
	if (http->waiting_count == WAITING_MAX || !http->sources->mirror->stats.core_count)
		http_answer_waiting(http);
}

/*
 * A site can point its own name at 127.0.0.1, and its pages may then read what is served there.
 * evhttp_request_get_host() would prefer a host in the path, which the page chooses.
 */
static bool may_name_a_site(const struct evkeyvalq *headers)
{
	const char *host = evhttp_find_header(headers, "Host");
	if (!host || !*host || *host == '[')
		return false;
	char name[INET_ADDRSTRLEN + 1];
	struct in_addr ipv4;
	snprintf(name, sizeof name, "%.*s", (int)strcspn(host, ":"), host);
	return inet_pton(AF_INET, name, &ipv4) != 1 && strcasecmp(name, "localhost") != 0;
}

/* `room` is NULL for /find. */
static void serve_names(const struct http *http, struct evhttp_request *request, const char *room)
{
	if (http->unguarded)
		reply_refusal(request, HTTP_FORBIDDEN, "unauthorized",
			      "rooms and players are not shown, because control listens beyond "
			      "loopback with no token; set [status] token_file and restart it");
	else if (room)
		serve_rooms(http->sources->mirror, request, room);
	else
		serve_find(http->sources, request);
}

static void serve_private(struct http *http, struct evhttp_request *request, const char *path)
{
	static const char ROOM_PREFIX[] = "/rooms/";
	struct evkeyvalq *headers = evhttp_request_get_input_headers(request);

	if (!token_admits(&http->token, evhttp_find_header(headers, "Authorization"))) {
		reply_header(request, "WWW-Authenticate", "Bearer realm=\"tickrelay\"");
		reply_refusal(request, HTTP_UNAUTHORIZED, "unauthorized",
			      "send \"Authorization: Bearer\" and what [status] token_file holds");
	} else if (http->guarded_by_loopback && may_name_a_site(headers)) {
		reply_refusal(request, HTTP_FORBIDDEN, "unauthorized",
			      "Host: must be localhost or an IP address; to use another name, set "
			      "[status] token_file");
	} else if (strcmp(path, "/status") == 0) {
		serve_after_sample(http, request, serve_status);
	} else if (strcmp(path, "/metrics") == 0) {
		serve_after_sample(http, request, serve_metrics);
	} else if (strcmp(path, "/fleet") == 0) {
		serve_fleet(http->sources, request);
	} else if (strcmp(path, "/find") == 0) {
		serve_names(http, request, NULL);
	} else if (strcmp(path, "/rooms") == 0) {
		serve_names(http, request, "");
	} else if (text_starts_with(path, ROOM_PREFIX)) {
		serve_names(http, request, path + strlen(ROOM_PREFIX));
	} else {
		reply_refusal(request, HTTP_NOTFOUND, "not_found",
			      "no such page; there are /, /status, /metrics, /healthz, /fleet, "
			      "/find, /rooms and /rooms/ID");
	}
}

static const struct asset *asset_at(const char *path)
{
	for (const struct asset *asset = ASSETS; asset->path; asset++)
		if (strcmp(asset->path, path) == 0)
			return asset;
	return NULL;
}

/* Load balancers can't send a token, and the dashboard must load in order to ask for it. */
static void on_request(struct evhttp_request *request, void *context)
{
	struct http *http = context;
	const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));

	path = path ? path : "";
	const struct asset *asset = asset_at(path);
	if (!(evhttp_request_get_command(request) & (EVHTTP_REQ_GET | EVHTTP_REQ_HEAD))) {
		reply_header(request, "Allow", "GET, HEAD");
		reply_refusal(request, HTTP_BADMETHOD, "invalid_request",
			      "use GET; changes go through Redis");
	} else if (asset) {
		evbuffer_add_reference(evhttp_request_get_output_buffer(request), asset->text,
				       strlen(asset->text), NULL, NULL);
		reply_send(request, HTTP_OK, asset->content_type);
	} else if (strcmp(path, "/healthz") == 0) {
		serve_health(http->sources, request);
	} else {
		serve_private(http, request, path);
	}
}

static bool is_loopback(const struct address *address)
{
	char endpoint[ADDRESS_TEXT_BYTES];
	address_format(address, endpoint);
	return text_starts_with(endpoint, "127.") || text_starts_with(endpoint, "[::1]");
}

/* evhttp_bind_socket() refuses even 127.0.0.1 on a host whose other addresses are all IPv6. */
static bool bind_to(struct evhttp *server, struct event_base *loop, const char *endpoint)
{
	struct sockaddr_storage name;
	int size = sizeof name;
	if (evutil_parse_sockaddr_port(endpoint, (struct sockaddr *)&name, &size) != 0)
		return false;
	unsigned options = LEV_OPT_REUSEABLE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_CLOSE_ON_FREE;
	struct evconnlistener *listener = evconnlistener_new_bind(loop, NULL, NULL, options, -1,
								  (struct sockaddr *)&name, size);
	return listener && evhttp_bind_listener(server, listener);
}

static bool listen_on(struct evhttp *server, struct event_base *loop, const struct config *config,
		      struct error *error)
{
	const struct address *address = &config->status.listen;
	char shown[ADDRESS_TEXT_BYTES];

	if (!bind_to(server, loop, address_format(address, shown)))
		return config_fail(config, CONFIG_status_listen, error,
				   "cannot listen on %s: %s; stop what does, or choose another",
				   shown, strerror(errno));
	log_info("status at http://%s/status, dashboard at http://%s/", shown, shown);
	return true;
}

struct http *http_new(struct event_base *loop, struct status_sources *sources, struct error *error)
{
	struct evhttp *server = must(evhttp_new(loop));
	struct token token;

	if (!token_load(&token, sources->config, error) ||
	    !listen_on(server, loop, sources->config, error)) {
		evhttp_free(server);
		return NULL;
	}
	struct http *http = allocate_zeroed(sizeof *http);
	http->sources = sources;
	http->token = token;
	http->guarded_by_loopback = !*token.text && is_loopback(&sources->config->status.listen);
	/* Not by the client's address: a container's port forwarder connects from loopback. */
	http->unguarded = !*token.text && !http->guarded_by_loopback;
	if (http->unguarded)
		log_info("HTTP shows no rooms or players beyond loopback without [status] "
			 "token_file");
	http->sample_overdue = timer_new(loop, http_answer_waiting, http);
	sources->connection_limit = connection_limit_new(server, loop);
	evhttp_set_gencb(server, on_request, http);
	return http;
}
