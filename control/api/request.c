#include "control/api/request.h"

#include <sodium.h>

#include "common/text.h"
#include "control/api/constraints.h"
#include "control/api/fields.h"
#include "control/api/schema.h"
#include "control/api/values.h"
#include "control/base/memory.h"

enum { API_VERSION = 1, REQUEST_ID_BYTES_MAX = 128, REQUEST_VALUES_MAX = 256 * 1024 };
enum { MAX_PING_MS_DEFAULT = 100 };

/* A deadline from here on, which is the year 2001, is a Unix time and not a duration. */
static const uint64_t ABSOLUTE_FROM_MS = 1000000000000, DEADLINE_MS_MAX = 100000000000000;
/* From here to there it is no duration that anyone means, but most likely a time in seconds. */
static const uint64_t UNIX_SECONDS_FROM = 1000000000;

static const char *const OP_NAMES[] = {OPS(AS_WORD) NULL};

#define FIELD_READER(field) \
	static bool read_##field(struct api_request *request, const json_t *value, \
				 struct error *error)

FIELD_READER(api_version)
{
	uint64_t version;
	(void)request;
	return value_to_number(&version, value, 1, UINT32_MAX, error) &&
	       (version <= API_VERSION ||
		fail(error, "%u is from a later release, and this node speaks %d; upgrade it",
		     (unsigned)version, API_VERSION));
}

FIELD_READER(op)
{
	return value_to_choice(&request->op, value, OP_NAMES, error);
}

FIELD_READER(request_id)
{
	return value_to_id(&request->request_id, value, REQUEST_ID_BYTES_MAX, request->encoded,
			   error);
}

FIELD_READER(reply_to)
{
	const char *name, *prefix = request->keyspace->prefix.name;
	if (!value_to_name(&name, value, KEY_SUFFIX_BYTES_MAX, error))
		return false;
	if (!keyspace_is_for_users(request->keyspace, name))
		return fail(error,
			    "must begin with %s and be none of the relay's own keys; use one such "
			    "as %sreplies:matchmaker-1",
			    prefix, prefix);
	request->reply_to = name;
	return true;
}

FIELD_READER(deadline_ms)
{
	if (!value_to_number(&request->deadline_ms, value, 1, DEADLINE_MS_MAX, error))
		return false;
	return request->deadline_ms < UNIX_SECONDS_FROM ||
	       request->deadline_ms >= ABSOLUTE_FROM_MS ||
	       fail(error, "looks like a Unix time in seconds; give milliseconds");
}

FIELD_READER(room)
{
	return value_to_id(&request->room, value, NAME_BYTES_MAX, request->encoded, error);
}

FIELD_READER(instance)
{
	request->instance = json_string_value(value);
	return (json_string_length(value) == (size_t)2 * INSTANCE_BYTES &&
		strspn(request->instance, "0123456789abcdefABCDEF") ==
			(size_t)2 * INSTANCE_BYTES) ||
	       fail(error, "give the %d hex digits from the room's reply or events, as a string",
		    2 * INSTANCE_BYTES);
}

FIELD_READER(metadata)
{
	struct bytes *metadata =
		request->op == OP_CREATE ? &request->metadata : &request->player.metadata;
	return value_to_metadata(metadata, value, request->encoded, error);
}

FIELD_READER(room_metadata)
{
	return value_to_metadata(&request->metadata, value, request->encoded, error);
}

FIELD_READER(key)
{
	return value_to_id(&request->key, value, NAME_BYTES_MAX, request->encoded, error);
}

FIELD_READER(pings)
{
	return constraints_read_pings(&request->player, value, error);
}

FIELD_READER(max_ping_ms)
{
	return value_to_number(&request->max_ping_ms, value, 0, PING_MS_MAX, error);
}

FIELD_READER(player)
{
	return value_to_id(&request->player.name, value, NAME_BYTES_MAX, request->encoded, error);
}

FIELD_READER(role)
{
	return value_to_role(&request->player, value, error);
}

FIELD_READER(replaces)
{
	return value_to_id(&request->replaces, value, NAME_BYTES_MAX, request->encoded, error);
}

FIELD_READER(after)
{
	return value_to_id(&request->after, value, NAME_BYTES_MAX, request->encoded, error);
}

FIELD_READER(limit)
{
	return value_to_number(&request->limit, value, 1, LIST_LIMIT_MAX, error);
}

FIELD_READER(node)
{
	return value_to_id(&request->node, value, NAME_BYTES_MAX, request->encoded, error);
}

FIELD_READER(wait)
{
	request->wait = json_is_true(value);
	return json_is_boolean(value) ||
	       fail(error, "got %s; give true or false", value_kind(value));
}

#define ON(op) (1U << OP_##op)
enum {
	EVERY_OP = (1U << OP_COUNT) - 1,
	NODE_OPS = ON(DRAIN) | ON(UNDRAIN),
	ROOM_OPS = EVERY_OP & ~(ON(LIST) | ON(FIND) | ON(NODES) | NODE_OPS),
	CREATING_OPS = ON(CREATE) | ON(JOIN),
	PLAYER_OPS = ON(JOIN) | ON(TICKET) | ON(FIND) | ON(KICK),
};

/* Read in this order. Create and join also take every row of ROOM_SETTING_TABLE. */
static const struct field {
	const char *name;
	bool (*read)(struct api_request *request, const json_t *value, struct error *error);
	unsigned taken_by, needed_by;
	const char *example; /* of a needed one */
} FIELDS[] = {
	{"reply_to", read_reply_to, EVERY_OP, 0, NULL},
	{"request_id", read_request_id, EVERY_OP, 0, NULL},
	{"api_version", read_api_version, EVERY_OP, 0, NULL},
	{"op", read_op, EVERY_OP, EVERY_OP, "\"create\""},
	{"deadline_ms", read_deadline_ms, EVERY_OP, 0, NULL},
	{"room", read_room, ROOM_OPS, ROOM_OPS & ~ON(JOIN), "\"m42\""},
	{"instance", read_instance, ROOM_OPS & ~CREATING_OPS, 0, NULL},
	{"key", read_key, CREATING_OPS, ON(JOIN), "\"duel\""},
	{"players", roster_read, ON(CREATE), ON(CREATE), "[\"ann\",\"bob\"]"},
	{"schema", NULL, CREATING_OPS, 0, NULL}, /* read after the settings */
	{"region", constraints_read_region, CREATING_OPS, 0, NULL},
	{"labels", constraints_read_labels, CREATING_OPS, 0, NULL},
	{"metadata", read_metadata, CREATING_OPS | ON(TICKET), 0, NULL},
	{"room_metadata", read_room_metadata, ON(JOIN), 0, NULL},
	{"player", read_player, PLAYER_OPS, PLAYER_OPS, "\"ann\""},
	{"pings", read_pings, ON(JOIN), 0, NULL},
	{"max_ping_ms", read_max_ping_ms, ON(JOIN), 0, NULL},
	{"role", read_role, ON(TICKET), 0, NULL},
	{"replaces", read_replaces, ON(TICKET), 0, NULL},
	{"after", read_after, ON(LIST), 0, NULL},
	{"limit", read_limit, ON(LIST), 0, NULL},
	{"node", read_node, NODE_OPS, NODE_OPS, "\"relay-1\""},
	{"wait", read_wait, ON(DRAIN), 0, NULL},
};

/* The fields up to `op`, which say how to answer and what else may follow. */
enum { HEADER_FIELDS = 4 };

static bool read_fields(struct api_request *request, size_t first, size_t end, struct error *error)
{
	for (const struct field *field = FIELDS + first; field < FIELDS + end; field++) {
		const json_t *value = value_at(request->json, field->name);
		if (!value && field->needed_by >> request->op & 1)
			return fail(error, "%s: missing; add it, as in \"%s\":%s", field->name,
				    field->name, field->example);
		if (value && field->read && !field->read(request, value, error))
			return field->read != roster_read &&
			       fail(error, "%s: %s", field->name, error->text);
	}
	return true;
}

enum { NAME_COUNT = COUNT_OF(FIELDS) + ROOM_SETTING_COUNT };

/* The fields' names, then the room settings'. */
static const char *name_at(size_t i)
{
	return i < COUNT_OF(FIELDS) ? FIELDS[i].name
				    : ROOM_SETTING_TABLE[i - COUNT_OF(FIELDS)].name;
}

static bool takes_name_at(const struct api_request *request, size_t i)
{
	return (i < COUNT_OF(FIELDS) ? FIELDS[i].taken_by : CREATING_OPS) >> request->op & 1;
}

static bool check_name(const struct api_request *request, const char *name, struct error *error)
{
	struct suggestion suggestion = {.typed = name};
	bool known = false;

	for (size_t i = 0; i < NAME_COUNT; i++) {
		bool same = value_spells(name, name_at(i));
		if (same && (takes_name_at(request, i) || !value_at(request->json, name_at(i))))
			return value_check_once(request->json, name, name_at(i), error);
		known |= same;
	}
	for (size_t i = 0; i < NAME_COUNT; i++)
		if (takes_name_at(request, i))
			suggestion_consider(&suggestion, name_at(i));
	fail(error, "%.64s: %s %s", name, known ? "not a field of" : "unknown field for",
	     OP_NAMES[request->op]);
	if (suggestion.best)
		return fail(error, "%s; did you mean \"%s\"?", error->text, suggestion.best);
	return fail(error, "%s; remove it", error->text);
}

static bool check_names(const struct api_request *request, struct error *error)
{
	json_t *json = request->json;
	for (void *at = json_object_iter(json); at; at = json_object_iter_next(json, at))
		if (!check_name(request, json_object_iter_key(at), error))
			return false;
	return true;
}

static const char *hint_for(const json_error_t *problem)
{
	if (json_error_code(problem) == json_error_numeric_overflow)
		return "; put a number of this size in quotes";
	if (json_error_code(problem) == json_error_invalid_utf8)
		return "; send it as UTF-8";
	if (json_error_code(problem) == json_error_duplicate_key)
		return "; remove one";
	if (text_starts_with(problem->text, "invalid Unicode"))
		return "; a character was cut in half, perhaps by shortening a name";
	return "";
}

/* Parsed, a value takes up to a hundred times its text. Each follows a comma or a bracket. */
static size_t count_values(const char *text, size_t size)
{
	size_t count = 0;
	bool quoted = false;
	for (size_t i = 0; i < size; i++) {
		count += !quoted && (text[i] == ',' || text[i] == '[' || text[i] == '{');
		quoted ^= text[i] == '"';
		i += text[i] == '\\';
	}
	return count;
}

static bool parse(struct api_request *request, const char *text, size_t size, struct error *error)
{
	static const char BOM[] = "\ufeff"; /* as .NET's writers put first */
	json_error_t problem;
	if (!text)
		return fail(error, "json: the entry has no such field; send XADD %s * json '{...}'",
			    request->keyspace->requests.name);
	if (size > REQUEST_BYTES_MAX)
		return fail(error, "json: is %zu bytes; shorten it to %d", size, REQUEST_BYTES_MAX);
	if (count_values(text, size) > REQUEST_VALUES_MAX)
		return fail(error, "json: has more than %d values; send less", REQUEST_VALUES_MAX);
	size_t skipped = size >= strlen(BOM) && text_starts_with(text, BOM) ? strlen(BOM) : 0;
	request->json =
		json_loadb(text + skipped, size - skipped,
			   JSON_DECODE_ANY | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &problem);
	if (!request->json)
		return fail(error, "json: not valid JSON at byte %d: %s%s", problem.position,
			    problem.text, hint_for(&problem));
	if (json_is_string(request->json))
		return fail(error, "json: got a string; give an object, and encode it only once");
	return json_is_object(request->json) ||
	       fail(error, "json: got %s; give an object, such as {\"op\":\"list\"}",
		    value_kind(request->json));
}

bool request_read(struct api_request *request, const char *text, size_t size,
		  const struct keyspace *keyspace, struct error *error)
{
	*request = (struct api_request){.limit = LIST_LIMIT_DEFAULT,
					.max_ping_ms = MAX_PING_MS_DEFAULT,
					.keyspace = keyspace,
					.encoded = json_array()};
	if (!parse(request, text, size, error) || !read_fields(request, 0, HEADER_FIELDS, error) ||
	    !check_names(request, error) ||
	    !read_fields(request, HEADER_FIELDS, COUNT_OF(FIELDS), error))
		return false;
	if (request->op == OP_JOIN) {
		request->players = allocate_zeroed(sizeof *request->players);
		request->players[request->player_count++] = request->player;
	}
	return !request_may_create(request) ||
	       (settings_read(request, error) && roster_check(request, error) &&
		schema_field_read(request, error) && constraints_rank_regions(request, error));
}

void request_free(struct api_request *request)
{
	json_decref(request->json);
	json_decref(request->encoded);
	json_decref(request->regions);
	json_decref(request->labels);
	free(request->players);
	free((void *)request->schema.data);
}

uint64_t request_deadline(const struct api_request *request, const char *entry_id)
{
	if (!request->deadline_ms || request->deadline_ms >= ABSOLUTE_FROM_MS)
		return request->deadline_ms;
	return strtoull(entry_id, NULL, 10) + request->deadline_ms;
}

static void hash_sized(crypto_generichash_state *state, const void *data, size_t size)
{
	crypto_generichash_update(state, (const uint8_t *)&size, sizeof size);
	if (size)
		crypto_generichash_update(state, data, size);
}

static void hash_text(crypto_generichash_state *state, const char *text)
{
	hash_sized(state, text, text ? strlen(text) : 0);
}

void request_roster_digest(const struct api_request *request, uint8_t digest[DIGEST_BYTES])
{
	crypto_generichash(digest, DIGEST_BYTES, request->metadata.data, request->metadata.size,
			   NULL, 0);
	if (request->schema.size) {
		uint8_t key[DIGEST_BYTES];
		memcpy(key, digest, sizeof key);
		crypto_generichash(digest, DIGEST_BYTES, request->schema.data, request->schema.size,
				   key, sizeof key);
	}
	for (unsigned i = 0; i < request->player_count; i++) {
		const struct requested_seat *player = &request->players[i];
		crypto_generichash_state state;
		uint8_t term[DIGEST_BYTES];

		crypto_generichash_init(&state, NULL, 0, DIGEST_BYTES);
		hash_text(&state, player->name);
		hash_text(&state, role_name(player->role));
		hash_sized(&state, player->metadata.data, player->metadata.size);
		crypto_generichash_final(&state, term, DIGEST_BYTES);
		sodium_add(digest, term, DIGEST_BYTES); /* a sum, so that order plays no part */
	}
}

/* In any order. */
static void hash_labels(crypto_generichash_state *state, const json_t *labels)
{
	uint8_t sum[DIGEST_BYTES] = {0}, term[DIGEST_BYTES];
	for (size_t i = 0; i < json_array_size(labels); i++) {
		const char *label = json_string_value(json_array_get(labels, i));
		crypto_generichash(term, sizeof term, (const uint8_t *)label, strlen(label), NULL,
				   0);
		sodium_add(sum, term, sizeof sum);
	}
	if (json_array_size(labels))
		hash_sized(state, sum, sizeof sum);
}

void request_fingerprint(const struct api_request *request, char text[2 * DIGEST_BYTES + 1])
{
	crypto_generichash_state state;
	uint8_t digest[DIGEST_BYTES];

	request_roster_digest(request, digest);
	crypto_generichash_init(&state, NULL, 0, DIGEST_BYTES);
	hash_sized(&state, digest, sizeof digest);
	hash_text(&state, request->key);
	hash_sized(&state, request->player.metadata.data, request->player.metadata.size);
	if (request_may_create(request))
		hash_sized(&state, &request->settings, sizeof request->settings);
	hash_text(&state, OP_NAMES[request->op]);
	hash_text(&state, request->room);
	if (request->instance)
		hash_text(&state, request->instance);
	hash_text(&state, request->player.name);
	hash_text(&state, role_name(request->player.role));
	hash_text(&state, request->replaces);
	hash_text(&state, request->node);
	hash_labels(&state, request->labels);
	crypto_generichash_final(&state, digest, DIGEST_BYTES);
	sodium_bin2hex(text, 2 * DIGEST_BYTES + 1, digest, sizeof digest);
}
