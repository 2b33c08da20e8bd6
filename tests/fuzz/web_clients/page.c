/* One request to control's HTTP server, on a node that has a token and a few rooms. */
#include <errno.h>
#include <event2/buffer.h>
#include <sys/socket.h>
#include <unistd.h>

#include "control/api/search.h"
#include "control/base/token.h"
#include "control/http/assets.h"
#include "control/http/reply.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/node/node.h"
#include "tests/fuzz/scratch.h"
#include "tests/fuzz/web_clients/web_clients.h"

/* The fake standby never answers a search. */
enum { ANSWER_MS_MAX = 3 * STATS_INTERVAL_MS, SEARCH_MS_MAX = SEARCH_WITHIN_MS + ANSWER_MS_MAX };

static const char *const ROOM_NAMES[] = {"..", "a/b", "m", "Mü"};

static void open_rooms(void)
{
	for (size_t i = 0; i < COUNT_OF(ROOM_NAMES); i++) {
		char *text = json_into_text(json_pack("{sssss[s]}", "op", "create", "room",
						      ROOM_NAMES[i], "players", "ann"));
		fake_redis_add_entry(&fuzzed_node.keyspace.requests,
				     (struct bytes){(const uint8_t *)text, strlen(text)});
		node_run(0);
		free(text);
	}
	REQUIRE(fuzzed_node.mirror.rooms.open_count == COUNT_OF(ROOM_NAMES));
}

/* All that comes until the server hangs up, which it must. The caller frees it. */
static char *await_answer(int client)
{
	struct evbuffer *answer = must(evbuffer_new());
	unsigned waited_ms = 0;
	bool was_searching = false;
	for (int size; node_run(0), (size = evbuffer_read(answer, client, -1));) {
		if (size > 0)
			continue;
		if (errno != EAGAIN)
			break;
		was_searching |= !LIST_EMPTY(&fuzzed_node.searches.all);
		REQUIRE(waited_ms < (was_searching ? SEARCH_MS_MAX : ANSWER_MS_MAX));
		node_run(STATS_INTERVAL_MS);
		waited_ms += STATS_INTERVAL_MS;
	}
	evbuffer_add(answer, "", 1);
	char *text = must(strdup((const char *)evbuffer_pullup(answer, -1)));
	evbuffer_free(answer);
	return text;
}

static char *ask(const char *method_and_target, const char *authorization)
{
	struct sockaddr_un server = scratch_socket(NODE_HTTP_SOCKET);
	int client = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);

	REQUIRE(client >= 0 && connect(client, (struct sockaddr *)&server, sizeof server) == 0);
	dprintf(client, "%s HTTP/1.1\r\n", method_and_target);
	send_header(client, "Authorization", authorization);
	dprintf(client, "Connection: close\r\n\r\n");
	char *answer = await_answer(client);
	close(client);
	return answer;
}

static bool bears_token(const char *authorization)
{
	static const char SCHEME[] = "bearer ";
	if (strncasecmp(authorization, SCHEME, strlen(SCHEME)) != 0)
		return false;
	const char *token = authorization + strlen(SCHEME);
	return strcmp(token + strspn(token, " "), NODE_TOKEN) == 0;
}

static bool is_public(const char *body, const json_t *json)
{
	for (const struct asset *asset = ASSETS; asset->path; asset++)
		if (strcmp(body, asset->text) == 0)
			return true;
	return json_object_size(json) == 3 && json_object_get(json, "problem");
}

static void check_list(const json_t *list)
{
	const json_t *page = json_object_get(list, "rooms");
	const char *last = "", *next = text_at(list, "next");

	REQUIRE((json_int_t)json_array_size(page) <= number_at(list, "matching"));
	REQUIRE(number_at(list, "matching") <= number_at(list, "total"));
	for (size_t i = 0; i < json_array_size(page); i++) {
		const char *name = text_at(json_array_get(page, i), "room");
		REQUIRE(strcmp(last, name) < 0);
		last = name;
	}
	REQUIRE(!*next || strcmp(next, last) == 0);
}

static void check_body(const char *body, long code, bool is_json, bool admitted)
{
	json_t *json = json_loads(body, 0, NULL);
	REQUIRE(json || !is_json);
	REQUIRE(code != HTTP_OK || admitted || is_public(body, json));
	REQUIRE(code == HTTP_OK || !json || *text_at(json, "message"));
	if (json_object_get(json, "matching"))
		check_list(json);
	json_decref(json);
}

void request_page(const char *method_and_target, const char *authorization)
{
	node_begin();
	open_rooms();
	char *answer = ask(method_and_target, authorization);
	const char *gap = strstr(answer, "\r\n\r\n");
	long code = status_code_of(answer);
	bool admitted = bears_token(authorization);

	REQUIRE(gap && code >= HTTP_OK && code != HTTP_INTERNAL && code != HTTP_SERVUNAVAIL);
	REQUIRE(code != HTTP_UNAUTHORIZED || !admitted);
	const char *body = gap + strlen("\r\n\r\n"), *type = strstr(answer, "application/json");
	if (*body)
		check_body(body, code, type && type < gap, admitted);
	free(answer);
	node_end();
}
