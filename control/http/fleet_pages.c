#include "control/http/fleet_pages.h"

#include <event2/keyvalq_struct.h>

#include "control/api/search.h"
#include "control/fleet/node_list.h"
#include "control/fleet/record.h"
#include "control/http/reply.h"

/* libevent keeps a request until it is answered, even if its client has gone. */
struct fleet_request {
	struct peers *peers;
	struct evhttp_request *request;
};

static void refuse_without_redis(struct evhttp_request *request)
{
	reply_refusal(request, HTTP_SERVUNAVAIL, "unavailable",
		      "Redis is away, so the fleet is not known");
}

/* `keys` ends with NULL. */
static json_t *members_of(const json_t *object, const char **keys)
{
	json_t *members = json_object();
	for (; *keys; keys++)
		put(members, *keys, json_incref(json_object_get(object, *keys) ?: json_null()));
	return members;
}

/* A scraper may read this page without a token, so it has no address or key id. */
static json_t *fleet_json(struct peers *peers, const redisReply *reply)
{
	json_t *fleet = node_list_json(peers, reply), *nodes = json_object_get(fleet, "nodes");
	for (size_t i = 0; i < json_array_size(nodes); i++)
		json_array_set_new(nodes, i,
				   members_of(json_array_get(nodes, i),
					      WORDS("node", "state", "healthy", "away_s", "region",
						    "version", "load", "rooms", "rooms_free",
						    "rooms_unprotected", "players", "drain")));
	return fleet;
}

static void on_nodes(void *context, const redisReply *reply)
{
	struct fleet_request *pending = context;
	if (reply)
		reply_json(pending->request, HTTP_OK, fleet_json(pending->peers, reply));
	else
		refuse_without_redis(pending->request);
	free(pending);
}

void serve_fleet(const struct status_sources *sources, struct evhttp_request *request)
{
	if (lease_problem(sources->lease)) {
		refuse_without_redis(request);
		return;
	}
	struct fleet_request *pending = allocate_zeroed(sizeof *pending);
	*pending = (struct fleet_request){sources->standbys->peers, request};
	session_run(sources->lease->redis, SCRIPT_nodes, NO_WORDS, NO_WORDS, on_nodes, pending);
}

static void on_room_found(void *request, const redisReply *reply)
{
	if (!reply) {
		refuse_without_redis(request);
		return;
	}
	bool is_open = strcmp(reply_text(reply, 0), "open") == 0;
	json_t *found = is_open ? record_json(reply_text(reply, 1), reply_text(reply, 2))
				: json_loads(reply_text(reply, 1), 0, NULL);
	if (!found) {
		reply_refusal(request, HTTP_NOTFOUND, "not_found",
			      "no room of that name is open in the fleet, or has lately closed");
		return;
	}
	json_t *room = members_of(found, WORDS("room", "node", "state", "reason"));
	if (!is_open)
		put_text(room, "state", "closed");
	json_decref(found);
	reply_json(request, HTTP_OK, room);
}

static void on_player_found(void *request, json_t *result)
{
	reply_json(request, HTTP_OK, result);
}

static void find_room(const struct lease *lease, struct evhttp_request *request, json_t *name)
{
	char *quoted = must(json_dumps(name, JSON_ENCODE_ANY));
	if (lease_problem(lease))
		refuse_without_redis(request);
	else
		session_run(lease->redis, SCRIPT_find_room, NO_WORDS,
			    WORDS(json_string_value(name), quoted), on_room_found, request);
	free(quoted);
}

static void refuse_name(struct evhttp_request *request)
{
	struct error cause;
	fail(&cause, "use /find?player=NAME or /find?room=NAME, with 1 to %d bytes of UTF-8",
	     NAME_BYTES_MAX);
	reply_refusal(request, HTTP_BADREQUEST, "invalid_request", cause.text);
}

void serve_find(const struct status_sources *sources, struct evhttp_request *request)
{
	const char *text = evhttp_uri_get_query(evhttp_request_get_evhttp_uri(request));
	struct evkeyvalq query;
	evhttp_parse_query_str(text ? text : "", &query);
	const char *room = evhttp_find_header(&query, "room");
	json_t *name = json_string(room ?: evhttp_find_header(&query, "player"));

	if (!json_string_length(name) || json_string_length(name) > NAME_BYTES_MAX)
		refuse_name(request);
	else if (room)
		find_room(sources->lease, request, name);
	else
		search_fleet(sources->searches, json_string_value(name), on_player_found, request);
	json_decref(name);
	evhttp_clear_headers(&query);
}
