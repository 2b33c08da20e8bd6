#include "control/api/roster.h"

#include "control/api/values.h"
#include "control/api/wish.h"
#include "control/basics.h"
#include "protocol/message.h"

static bool read_member(struct entrant *entrant, const char *key, const json_t *value,
			json_t *encoded, struct error *error)
{
	if (strcmp(key, "name") == 0)
		return value_to_name(&entrant->name, value, NAME_BYTES_MAX, error);
	if (strcmp(key, "role") == 0)
		return json_is_null(value) || value_to_role(entrant, value, error);
	if (strcmp(key, "metadata") == 0)
		return json_is_null(value) ||
		       value_to_metadata(&entrant->metadata, value, encoded, error);
	if (strcmp(key, "pings") == 0)
		return json_is_null(value) || wish_read_pings(entrant, value, error);
	return fail(error, "unknown field; a player has name, role, metadata and pings");
}

static bool read_entrant(struct request *request, size_t index, json_t *value, struct error *error)
{
	struct entrant *entrant = &request->entrants[index];

	if (!json_is_object(value))
		return value_to_name(&entrant->name, value, NAME_BYTES_MAX, error) ||
		       fail(error, "players[%zu]: %s", index, error->text);
	for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
		const char *key = json_object_iter_key(at);
		if (!read_member(entrant, key, json_object_iter_value(at), request->encoded, error))
			return fail(error, "players[%zu].%.64s: %s", index, key, error->text);
	}
	return entrant->name || fail(error, "players[%zu].name: missing; name the player", index);
}

static bool check_names_differ(const struct request *request, struct error *error)
{
	json_t *names = json_object(); /* a set */
	unsigned i = 0;
	for (; i < request->entrant_count && !json_object_get(names, request->entrants[i].name);
	     i++)
		put(names, request->entrants[i].name, json_null());
	json_decref(names);
	return i == request->entrant_count ||
	       fail(error, "players[%u]: \"%s\" is there twice; names must differ", i,
		    request->entrants[i].name);
}

static bool check_bytes(const struct request *request, struct error *error)
{
	enum { ENTRY_HEAD_BYTES = 5 + SEED_BYTES }; /* at most */
	size_t size = ENTRY_HEAD_BYTES + request->metadata.size;
	for (unsigned i = 0; i < request->entrant_count; i++)
		size += ENTRY_HEAD_BYTES + strlen(request->entrants[i].name) +
			request->entrants[i].metadata.size;
	return size <= ROSTER_BYTES_MAX ||
	       fail(error,
		    "players: their names and metadata take %zu bytes, and a room holds %d; "
		    "pass keys to the data instead",
		    size, ROSTER_BYTES_MAX);
}

bool roster_check(const struct request *request, struct error *error)
{
	struct seat_limits limits = seat_limits_of(&request->settings);
	unsigned counts[ROLE_COUNT] = {0};

	for (unsigned i = 0; i < request->entrant_count; i++)
		counts[request->entrants[i].role]++;
	unsigned actors = counts[ROLE_PLAYER] + counts[ROLE_AUTHORITY];
	if (!actors)
		return fail(error, "players: has no player; name 1 to %u", limits.players);
	if (counts[ROLE_PLAYER] > limits.players)
		return fail(error, "players: %u players is outside 1..%u; split the match",
			    counts[ROLE_PLAYER], limits.players);
	if (actors > limits.actors)
		return fail(error, "players: has %u players and authorities; name at most %u",
			    actors, limits.actors);
	if (request->entrant_count > limits.seats)
		return fail(error, "players: has %u names; name at most %u", request->entrant_count,
			    limits.seats);
	if (request_seats(request) > limits.seats)
		return fail(error,
			    "spare_seats: %u and %u players exceed a %s room's %u seats; lower it",
			    request->settings.spare_seats, request->entrant_count,
			    room_mode_name(request->settings.mode), limits.seats);
	return check_bytes(request, error);
}

bool roster_read(struct request *request, const json_t *players, struct error *error)
{
	size_t count = json_array_size(players);
	if (!json_is_array(players))
		return fail(error, "players: got %s; give an array, such as [\"ann\",\"bob\"]",
			    value_kind(players));
	if (count > SEATS_MAX)
		return fail(error,
			    "players: has %zu names, and no room seats more than %d; split it",
			    count, SEATS_MAX);

	request->entrants = allocate_zeroed(count * sizeof *request->entrants);
	request->entrant_count = (unsigned)count;
	for (size_t i = 0; i < count; i++)
		if (!read_entrant(request, i, json_array_get(players, i), error))
			return false;
	return check_names_differ(request, error);
}
