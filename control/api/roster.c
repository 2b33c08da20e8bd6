/* The `players` of a create. */
#include "control/api/fields.h"

#include "control/api/constraints.h"
#include "control/api/values.h"
#include "control/base/memory.h"
#include "protocol/numbers.h"

static bool read_members(struct requested_seat *player, const json_t *object, json_t *encoded,
			 struct error *error)
{
	static const char *const KEYS[] = {"name", "role", "metadata", "pings", NULL};
	const json_t *name = value_at(object, "name"), *role = value_at(object, "role");
	const json_t *metadata = value_at(object, "metadata"), *pings = value_at(object, "pings");

	if (!value_check_keys(object, KEYS, error))
		return false;
	if (role && !value_to_role(player, role, error))
		return fail(error, "role: %s", error->text);
	if (metadata && !value_to_metadata(&player->metadata, metadata, encoded, error))
		return fail(error, "metadata: %s", error->text);
	if (pings && !constraints_read_pings(player, pings, error))
		return fail(error, "pings: %s", error->text);
	if (!name)
		return fail(error, "name: missing; name the player");
	return value_to_id(&player->name, name, NAME_BYTES_MAX, encoded, error) ||
	       fail(error, "name: %s", error->text);
}

static bool read_player_at(struct api_request *request, size_t index, json_t *value,
			   struct error *error)
{
	struct requested_seat *player = &request->players[index];
	if (json_is_object(value))
		return read_members(player, value, request->encoded, error) ||
		       fail(error, "players[%zu].%s", index, error->text);
	return value_to_id(&player->name, value, NAME_BYTES_MAX, request->encoded, error) ||
	       fail(error, "players[%zu]: %s", index, error->text);
}

static bool check_names_differ(const struct api_request *request, struct error *error)
{
	json_t *names = json_object(); /* a set */
	unsigned i = 0;
	for (; i < request->player_count && !json_object_get(names, request->players[i].name); i++)
		put(names, request->players[i].name, json_null());
	json_decref(names);
	return i == request->player_count ||
	       fail(error, "players[%u]: \"%s\" is there twice; names must differ", i,
		    request->players[i].name);
}

static bool check_bytes(const struct api_request *request, struct error *error)
{
	enum { ENTRY_HEAD_BYTES = 5 + SEED_BYTES }; /* at most */
	size_t size = ENTRY_HEAD_BYTES + request->metadata.size;
	for (unsigned i = 0; i < request->player_count; i++)
		size += ENTRY_HEAD_BYTES + strlen(request->players[i].name) +
			request->players[i].metadata.size;
	return size <= ROSTER_BYTES_MAX ||
	       fail(error,
		    "players: their names and metadata take %zu bytes, and a room holds %d; "
		    "pass keys to the data instead",
		    size, ROSTER_BYTES_MAX);
}

unsigned roster_count(const struct api_request *request, enum role role)
{
	unsigned count = 0;
	for (unsigned i = 0; i < request->player_count; i++)
		count += request->players[i].role == role;
	return count;
}

static bool check_player_limits(const struct api_request *request, struct error *error)
{
	const struct room_settings *settings = &request->settings;
	unsigned named = roster_count(request, ROLE_PLAYER);
	unsigned of_mode = seat_limits_of(settings).players;
	unsigned seats = (unsigned)min(named + settings->spare_seats, of_mode);

	if (named > of_mode)
		return fail(error, "players: %u players is outside 1..%u; split the match", named,
			    of_mode);
	if (!request_seats(request))
		return fail(error, "spare_seats: a room that starts empty needs some; raise it");
	if (settings->max_players > of_mode)
		return fail(error, "max_players: such a room takes at most %u; lower it", of_mode);
	if (settings->max_players > seats)
		return fail(error, "max_players: the room has seats for %u; leave spare_seats out",
			    seats);
	if (settings->max_players && named > settings->max_players)
		return fail(error, "max_players: \"players\" names %u; raise it", named);
	if (settings->min_players > (settings->max_players ?: seats))
		return fail(error,
			    "min_players: the room takes only %u; lower it, or raise max_players",
			    settings->max_players ?: seats);
	return true;
}

bool roster_check(const struct api_request *request, struct error *error)
{
	struct seat_limits limits = seat_limits_of(&request->settings);
	unsigned actors = request->player_count - roster_count(request, ROLE_SPECTATOR);

	if (request->player_count && !actors)
		return fail(error, "players: has no player; name 1 to %u", limits.players);
	if (!check_player_limits(request, error))
		return false;
	if (actors > limits.actors)
		return fail(error, "players: has %u players and authorities; name at most %u",
			    actors, limits.actors);
	if (request->player_count > limits.seats)
		return fail(error, "players: has %u names; name at most %u", request->player_count,
			    limits.seats);
	if (request_seats(request) > limits.seats)
		return fail(error,
			    "spare_seats: %u and %u players exceed a %s room's %u seats; lower it",
			    request->settings.spare_seats, request->player_count,
			    room_mode_name(request->settings.mode), limits.seats);
	return check_bytes(request, error);
}

bool roster_read(struct api_request *request, const json_t *players, struct error *error)
{
	size_t count = json_array_size(players);
	if (!json_is_array(players))
		return fail(error, "players: got %s; give an array, such as [\"ann\",\"bob\"]",
			    value_kind(players));
	if (count > SEATS_MAX)
		return fail(error,
			    "players: has %zu names, and no room seats more than %d; split it",
			    count, SEATS_MAX);

	request->players = allocate_zeroed(count * sizeof *request->players);
	request->player_count = (unsigned)count;
	for (size_t i = 0; i < count; i++)
		if (!read_player_at(request, i, json_array_get(players, i), error))
			return false;
	return check_names_differ(request, error);
}
