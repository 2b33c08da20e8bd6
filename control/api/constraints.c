#include "control/api/constraints.h"

#include "control/api/values.h"
#include "control/base/memory.h"

enum { REGIONS_MAX = 64 };

struct region_score {
	const char *region;
	double worst_ms, total_ms;
};

static bool check_word(const char *word, config_reader *read, struct error *error)
{
	union {
		config_name name;
		config_labels labels;
	} unused;
	return read(&unused, (struct config_value){.text = word}, error);
}

/* Takes one word or an array of them, spelt as nodes' settings spell them. */
static bool read_words(json_t **words, const json_t *value, size_t max, config_reader *read,
		       struct error *error)
{
	if (value_is_empty(value))
		return true;
	*words = json_is_array(value) ? json_deep_copy(value) : json_pack("[O]", value);
	if (json_array_size(*words) > max)
		return fail(error, "has %zu entries; give at most %zu", json_array_size(*words),
			    max);
	for (size_t i = 0; i < json_array_size(*words); i++) {
		const char *word;
		if (!value_to_name(&word, json_array_get(*words, i), NAME_BYTES_MAX, error) ||
		    !check_word(word, read, error))
			return false;
		if (strpbrk(word, ", "))
			return fail(error, "\"%s\" is more than one; give an array", word);
	}
	return true;
}

bool constraints_read_region(struct api_request *request, const json_t *value, struct error *error)
{
	return read_words(&request->regions, value, REGIONS_MAX, config_read_name, error);
}

bool constraints_read_labels(struct api_request *request, const json_t *value, struct error *error)
{
	json_t *pairs = json_array(), *object = (json_t *)value;
	bool ok = true;

	for (void *at = json_object_iter(object); ok && at;
	     at = json_object_iter_next(object, at)) {
		const char *text = "";
		ok = value_to_name(&text, json_object_iter_value(at), NAME_BYTES_MAX, error);
		json_array_append_new(pairs, json_sprintf("%s=%s", json_object_iter_key(at), text));
	}
	ok = ok && read_words(&request->labels, json_is_object(value) ? pairs : value, LABELS_MAX,
			      config_read_labels, error);
	json_decref(pairs);
	return ok;
}

bool constraints_read_pings(struct requested_seat *player, const json_t *value, struct error *error)
{
	json_t *pings = (json_t *)value;
	if (value_is_empty(pings))
		return true;
	if (!json_is_object(pings))
		return fail(error, "got %s; give milliseconds by region, such as {\"eu\":24}",
			    value_kind(pings));
	for (void *at = json_object_iter(pings); at; at = json_object_iter_next(pings, at)) {
		const json_t *ms = json_object_iter_value(at);
		if (!check_word(json_object_iter_key(at), config_read_name, error))
			return false;
		if (!json_is_null(ms) && (!json_is_number(ms) || json_number_value(ms) < 0 ||
					  json_number_value(ms) > PING_MS_MAX))
			return fail(error, "%s: give a number of milliseconds in 0..%d",
				    json_object_iter_key(at), PING_MS_MAX);
	}
	player->pings = pings;
	return true;
}

/* A player who measured other regions and not this one is taken not to reach it. */
static struct region_score weigh(const struct api_request *request, const char *region)
{
	struct region_score score = {region, 0, 0};
	for (unsigned i = 0; i < request->player_count; i++) {
		const struct requested_seat *player = &request->players[i];
		const json_t *ping = json_object_get(player->pings, region);
		double ms = json_is_number(ping) ? json_number_value(ping) : PING_MS_MAX;
		if (!player->pings || player->role == ROLE_SPECTATOR)
			continue;
		score.total_ms += ms;
		score.worst_ms = ms > score.worst_ms ? ms : score.worst_ms;
	}
	return score;
}

/* In lockstep the worst link sets the pace for all. */
static int compare_scores(const void *first, const void *second)
{
	const struct region_score *a = first, *b = second;
	if (a->worst_ms != b->worst_ms)
		return a->worst_ms < b->worst_ms ? -1 : 1;
	if (a->total_ms != b->total_ms)
		return a->total_ms < b->total_ms ? -1 : 1;
	return strcmp(a->region, b->region);
}

static void rank(struct api_request *request, json_t *regions)
{
	struct region_score scores[REGIONS_MAX];
	size_t count = 0;

	for (void *at = json_object_iter(regions); at; at = json_object_iter_next(regions, at))
		scores[count++] = weigh(request, json_object_iter_key(at));
	qsort(scores, count, sizeof *scores, compare_scores);
	json_decref(request->regions);
	request->regions = json_array();
	for (size_t i = 0; i < count; i++)
		json_array_append_new(request->regions, json_string(scores[i].region));
}

bool constraints_rank_regions(struct api_request *request, struct error *error)
{
	json_t *regions = json_object(); /* a set */
	for (unsigned i = 0; i < request->player_count; i++)
		if (request->players[i].pings && request->players[i].role != ROLE_SPECTATOR)
			json_object_update(regions, request->players[i].pings);
	if (json_object_size(regions) && request->regions) {
		json_object_clear(regions);
		for (size_t i = 0; i < json_array_size(request->regions); i++)
			put(regions, json_string_value(json_array_get(request->regions, i)),
			    json_null());
	}
	size_t count = json_object_size(regions);
	if (count && count <= REGIONS_MAX)
		rank(request, regions);
	json_decref(regions);
	return count <= REGIONS_MAX ||
	       fail(error, "%s %zu regions; name at most %d",
		    request->op == OP_JOIN ? "pings: name" : "players: their pings name", count,
		    REGIONS_MAX);
}

/* Where a join takes an open room: in its best region, and in those within max_ping_ms. */
static json_t *near_regions(const struct api_request *request)
{
	json_t *near = json_array();
	for (size_t i = 0; i < json_array_size(request->regions); i++) {
		json_t *region = json_array_get(request->regions, i);
		if (!i || weigh(request, json_string_value(region)).worst_ms <=
				  (double)request->max_ping_ms)
			json_array_append(near, region);
	}
	return near;
}

char *constraints_text(const struct api_request *request, const char *origin,
		       const char *unfit_room)
{
	json_t *constraints = json_object();
	if (request->op == OP_JOIN) {
		put_text(constraints, "key", request->key);
		put_text(constraints, "origin", origin);
		put_text(constraints, "unfit", unfit_room);
		if (request->regions)
			put(constraints, "near", near_regions(request));
	}
	if (request->regions)
		json_object_set(constraints, "regions", request->regions);
	if (request->labels)
		json_object_set(constraints, "labels", request->labels);
	put_number(constraints, "seats", request_seats(request));
	put_number(constraints, "history_kb",
		   room_reserved_log_kb(&request->settings) + request->state_kb);
	return json_into_text(constraints);
}

static void add_words(struct error *words, const char *first, const char *joint, const json_t *list)
{
	for (size_t i = 0; i < json_array_size(list) && strlen(words->text) < NAME_BYTES_MAX * 2UL;
	     i++)
		fail(words, "%s %s %s", words->text, i ? joint : first,
		     json_string_value(json_array_get(list, i)));
}

void constraints_describe(const struct api_request *request, struct error *words)
{
	words->text[0] = '\0';
	add_words(words, "in region", "or", request->regions);
	add_words(words, "with label", "and", request->labels);
}
