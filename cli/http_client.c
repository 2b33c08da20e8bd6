#include "cli/http_client.h"

#include <arpa/inet.h>
#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>

#include "control/base/memory.h"
#include "control/base/token.h"

enum { TIMEOUT_S = 5, FETCHED_HEADERS_BYTES_MAX = 8192, FETCHED_BYTES_MAX = 8 * 1024 * 1024 };

struct fetch {
	struct event_base *loop;
	int code;
	bool too_long;
	json_t *body;
};

static void on_response(struct evhttp_request *response, void *context)
{
	struct fetch *fetch = context;
	event_base_loopexit(fetch->loop, NULL);
	fetch->code = response ? evhttp_request_get_response_code(response) : 0;
	if (fetch->code != HTTP_OK && fetch->code != HTTP_FORBIDDEN)
		return;
	struct evbuffer *body = evhttp_request_get_input_buffer(response);
	fetch->body = json_loadb((const char *)evbuffer_pullup(body, -1), evbuffer_get_length(body),
				 0, NULL);
}

static void on_error(enum evhttp_request_error error, void *context)
{
	struct fetch *fetch = context;
	fetch->too_long = error == EVREQ_HTTP_DATA_TOO_LONG;
}

static struct fetch get(const struct address *address, const char *path, const struct token *token)
{
	char host[ADDRESS_TEXT_BYTES], authority[ADDRESS_TEXT_BYTES];
	char authorization[sizeof "Bearer " + TOKEN_BYTES_MAX];
	struct fetch fetch = {.loop = must(event_base_new())};
	/* libevent takes the address without its port. */
	if (address_is_ipv4(address))
		inet_ntop(AF_INET, address->ip + sizeof address->ip - 4, host, sizeof host);
	else
		inet_ntop(AF_INET6, address->ip, host, sizeof host);
	struct evhttp_connection *connection =
		must(evhttp_connection_base_new(fetch.loop, NULL, host, address->port));
	struct evhttp_request *request = must(evhttp_request_new(on_response, &fetch));
	struct evkeyvalq *headers = evhttp_request_get_output_headers(request);

	evhttp_request_set_error_cb(request, on_error);
	evhttp_connection_set_timeout(connection, TIMEOUT_S);
	evhttp_connection_set_max_headers_size(connection, FETCHED_HEADERS_BYTES_MAX);
	evhttp_connection_set_max_body_size(connection, FETCHED_BYTES_MAX);
	evhttp_add_header(headers, "Host", address_format(address, authority));
	format_into(authorization, sizeof authorization, "Bearer %s", token->text);
	if (*token->text)
		evhttp_add_header(headers, "Authorization", authorization);
	if (evhttp_make_request(connection, request, EVHTTP_REQ_GET, path) == 0)
		event_base_dispatch(fetch.loop);
	evhttp_connection_free(connection);
	event_base_free(fetch.loop);
	return fetch;
}

json_t *http_fetch_json(const struct config *config, const char *path, struct error *error)
{
	char shown[ADDRESS_TEXT_BYTES];
	struct token token;

	if (!token_load(&token, config, error))
		return NULL;
	struct fetch fetch = get(&config->status.listen, path, &token);
	address_format(&config->status.listen, shown);
	if (fetch.code == HTTP_UNAUTHORIZED)
		fail(error, "http://%s wants %s token; set [status] token_file as control has it",
		     shown, *token.text ? "another" : "a");
	else if (*text_at(fetch.body, "message") && fetch.code == HTTP_FORBIDDEN)
		fail(error, "%s", text_at(fetch.body, "message"));
	else if (fetch.too_long)
		fail(error,
		     "the answer of http://%s%s is over %d bytes; is that tickrelay-control?",
		     shown, path, FETCHED_BYTES_MAX);
	else if (!fetch.body || fetch.code != HTTP_OK)
		fail(error,
		     "no status at http://%s%s; start tickrelay-control, or name its settings with "
		     "--config",
		     shown, path);
	else
		return fetch.body;
	json_decref(fetch.body);
	return NULL;
}
