#include "control/http/server.h"

#include <arpa/inet.h>
#include <errno.h>
#include <event2/buffer.h>
#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <event2/listener.h>

#include "common/log.h"
#include "common/text.h"
#include "control/basics.h"
#include "control/dataplane.h"
#include "control/health.h"
#include "control/http/status.h"
#include "control/report_json.h"

enum { CLIENT_TIMEOUT_S = 10, HEADERS_BYTES_MAX = 8192, WAITING_MAX = 64, ROOMS_PAGE_MAX = 1000 };
enum { SAMPLE_WAIT_MS = 3 * STATS_INTERVAL_MS };

struct http {
	struct node *node;
	struct evhttp *server;
	struct event *sample_overdue;
	struct evhttp_request *waiting[WAITING_MAX];
	unsigned waiting_count;
};

static void respond(struct evhttp_request *request, int code, json_t *body)
{
	struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
	char *text = json_into_text(body);

	evhttp_add_header(headers, "Content-Type", "application/json");
	evhttp_add_header(headers, "Cache-Control", "no-store");
	evhttp_add_header(headers, "X-Content-Type-Options", "nosniff");
	if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD)
		evbuffer_add_printf(evhttp_request_get_output_buffer(request), "%s\n", text);
	evhttp_send_reply(request, code, NULL, NULL);
	free(text);
}

static void refuse(struct evhttp_request *request, int code, const char *error, const char *message)
{
	json_t *body = json_pack("{sbss}", "ok", false, "error", error);
	put_text(body, "message", message);
	respond(request, code, body);
}

void http_answer_waiting(struct http *http)
{
	if (!http->waiting_count)
		return;
	json_t *status = status_json(http->node);
	evtimer_del(http->sample_overdue);
	while (http->waiting_count)
		respond(http->waiting[--http->waiting_count], HTTP_OK, json_incref(status));
	json_decref(status);
}

static void on_sample_overdue(evutil_socket_t unused, short what, void *http)
{
	(void)unused, (void)what;
	http_answer_waiting(http);
}

static void serve_status(struct http *http, struct evhttp_request *request)
{
	if (!http->waiting_count)
		timer_set(http->sample_overdue, SAMPLE_WAIT_MS);
	http->waiting[http->waiting_count++] = request;
	if (http->waiting_count == WAITING_MAX || !dataplane_is_connected(http->node->dataplane))
		http_answer_waiting(http);
}

static void serve_health(struct http *http, struct evhttp_request *request)
{
	struct health health = health_of(http->node);
	json_t *body = json_pack("{sbss}", "ok", health.healthy, "state", health.state);
	put_text(body, "problem", *health.problem ? health.problem : NULL);
	respond(request, health.healthy ? HTTP_OK : HTTP_SERVUNAVAIL, body);
}

struct page {
	const struct node *node;
	const char *after, *last, *next;
	uint32_t limit;
	json_t *rooms;
};

static void add_to_page(const struct room *room, void *context)
{
	struct page *page = context;
	if (page->after && strcmp(room->identity.name, page->after) <= 0)
		return;
	if (json_array_size(page->rooms) == page->limit) {
		page->next = page->last;
		return;
	}
	json_array_append_new(page->rooms, room_summary_json(page->node, room));
	page->last = room->identity.name;
}

static void serve_page(struct page *page, struct evhttp_request *request)
{
	json_t *body = json_object();
	page->rooms = json_array();
	rooms_visit_named(&page->node->rooms, add_to_page, page);
	put_number(body, "total", page->node->rooms.open_count);
	put_text(body, "next", page->next);
	put(body, "rooms", page->rooms);
	respond(request, HTTP_OK, body);
}

static void serve_rooms(struct http *http, struct evhttp_request *request)
{
	const char *text = evhttp_uri_get_query(evhttp_request_get_evhttp_uri(request));
	struct evkeyvalq query;
	struct error error;

	bool parsed = evhttp_parse_query_str(text ? text : "", &query) == 0;
	const char *limit = evhttp_find_header(&query, "limit");
	struct page page = {.node = http->node,
			    .after = evhttp_find_header(&query, "after"),
			    .limit = ROOMS_PAGE_MAX};
	if (!parsed) {
		refuse(request, HTTP_BADREQUEST, "invalid_request",
		       "use /rooms?after=NAME&limit=N");
	} else if (limit && !text_to_number(&page.limit, limit, 1, ROOMS_PAGE_MAX, &error)) {
		fail(&error, "limit: %s", error.text);
		refuse(request, HTTP_BADREQUEST, "invalid_request", error.text);
	} else {
		serve_page(&page, request);
	}
	evhttp_clear_headers(&query);
}

/* libevent keeps a request until it is answered, even if its client has gone. */
struct inquiry {
	struct node *node;
	struct evhttp_request *request;
};

static void refuse_room(struct evhttp_request *request, bool missing)
{
	if (missing)
		refuse(request, HTTP_NOTFOUND, "not_found",
		       "this node has no open room of that name; /rooms lists them");
	else
		refuse(request, HTTP_SERVUNAVAIL, "unavailable", "the dataplane does not answer");
}

static void on_described(void *context, const struct report *report, enum engine_error error)
{
	struct inquiry *inquiry = context;
	if (report)
		respond(inquiry->request, HTTP_OK, report_json(inquiry->node, report));
	else
		refuse_room(inquiry->request, error == ENGINE_NO_SUCH_ROOM);
	free(inquiry);
}

static void serve_room(struct node *node, struct evhttp_request *request, const char *encoded)
{
	size_t size;
	char *name = must(evhttp_uridecode(encoded, 0, &size));
	const struct room *room =
		strlen(name) == size ? rooms_find_named(&node->rooms, name) : NULL;
	free(name);
	if (!room) {
		refuse_room(request, node->rooms_known);
		return;
	}
	struct room_command command = room_command_for(&room->identity);
	struct inquiry *inquiry = allocate_zeroed(sizeof *inquiry);
	*inquiry = (struct inquiry){node, request};
	dataplane_ask(node->dataplane, MESSAGE_DESCRIBE, room->core, BYTES_OF(command),
		      on_described, inquiry);
}

static void on_request(struct evhttp_request *request, void *context)
{
	static const char ROOM_PREFIX[] = "/rooms/";
	struct http *http = context;
	const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));

	path = path ? path : "";
	if (!(evhttp_request_get_command(request) & (EVHTTP_REQ_GET | EVHTTP_REQ_HEAD))) {
		evhttp_add_header(evhttp_request_get_output_headers(request), "Allow", "GET, HEAD");
		refuse(request, HTTP_BADMETHOD, "invalid_request",
		       "use GET; changes go through Redis");
	} else if (strcmp(path, "/status") == 0) {
		serve_status(http, request);
	} else if (strcmp(path, "/healthz") == 0) {
		serve_health(http, request);
	} else if (strcmp(path, "/rooms") == 0 || strcmp(path, ROOM_PREFIX) == 0) {
		serve_rooms(http, request);
	} else if (strncmp(path, ROOM_PREFIX, strlen(ROOM_PREFIX)) == 0) {
		serve_room(http->node, request, path + strlen(ROOM_PREFIX));
	} else {
		refuse(request, HTTP_NOTFOUND, "not_found",
		       "no such page; there are /status, /healthz, /rooms and /rooms/ID");
	}
}

const char *http_host(const struct address *address, char host[ADDRESS_TEXT_BYTES])
{
	if (address_is_ipv4(address))
		inet_ntop(AF_INET, address->ip + sizeof address->ip - 4, host, ADDRESS_TEXT_BYTES);
	else
		inet_ntop(AF_INET6, address->ip, host, ADDRESS_TEXT_BYTES);
	return host;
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
	log_info("status at http://%s/status", shown);
	return true;
}

struct http *http_new(struct node *node, struct error *error)
{
	struct evhttp *server = must(evhttp_new(node->loop));
	if (!listen_on(server, node->loop, &node->config, error)) {
		evhttp_free(server);
		return NULL;
	}
	struct http *http = allocate_zeroed(sizeof *http);
	http->node = node;
	http->server = server;
	http->sample_overdue = must(evtimer_new(node->loop, on_sample_overdue, http));
	evhttp_set_timeout(server, CLIENT_TIMEOUT_S);
	evhttp_set_max_headers_size(server, HEADERS_BYTES_MAX);
	evhttp_set_max_body_size(server, HEADERS_BYTES_MAX);
	evhttp_set_gencb(server, on_request, http);
	return http;
}
