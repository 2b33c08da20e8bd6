#include "control/fleet/outcome.h"

/* Each is an object by name, since a name may have held a seat more than once. */
struct result_tally {
	json_t *results, *due;
	json_t *authorities; /* their results */
};

static void add_holder(struct result_tally *tally, const char *name, enum role role, bool is_due,
		       const struct bytes *result)
{
	if (is_due)
		put(tally->due, name, json_null());
	if (result)
		put(tally->results, name, opaque_to_json(*result));
	if (result && role == ROLE_AUTHORITY)
		put(tally->authorities, name, opaque_to_json(*result));
}

/* The value that more than half of the members have, or NULL: Boyer and Moore's vote. */
static const json_t *find_majority(json_t *results)
{
	const json_t *leader = NULL;
	size_t lead = 0, votes = 0;
	for (void *at = json_object_iter(results); at; at = json_object_iter_next(results, at)) {
		if (!lead)
			leader = json_object_iter_value(at);
		lead = json_equal(leader, json_object_iter_value(at)) ? lead + 1 : lead - 1;
	}
	for (void *at = json_object_iter(results); at; at = json_object_iter_next(results, at))
		votes += json_equal(leader, json_object_iter_value(at));
	return 2 * votes > json_object_size(results) ? leader : NULL;
}

static json_t *list_missing(const struct result_tally *tally)
{
	json_t *names = json_array(), *due = tally->due;
	for (void *at = json_object_iter(due); at; at = json_object_iter_next(due, at))
		if (!json_object_get(tally->results, json_object_iter_key(at)))
			json_array_append_new(names, json_string(json_object_iter_key(at)));
	return names;
}

/* As with state hashes, authorities outrank players, and in a tie all are named. */
static json_t *list_differing(const struct result_tally *tally)
{
	json_t *names = json_array(), *results = tally->results;
	const json_t *accepted =
		find_majority(json_object_size(tally->authorities) ? tally->authorities : results);
	for (void *at = json_object_iter(results); at; at = json_object_iter_next(results, at))
		if (!json_equal(accepted, json_object_iter_value(at)))
			json_array_append_new(names, json_string(json_object_iter_key(at)));
	return names;
}

void outcome_put(json_t *event, const struct room_report *report)
{
	struct result_tally tally = {json_object(), json_object(), json_object()};
	for (unsigned i = 0; i < report->room.former_count; i++) {
		const struct result_holder *holder = &report->former[i];
		struct bytes result = {holder->result, holder->result_size};
		add_holder(&tally, holder->name, holder->role, true,
			   holder->revision ? &result : NULL);
	}
	for (unsigned i = 0; i < report->room.seat_count; i++) {
		const struct seat_report *seat = &report->seats[i].seat;
		add_holder(&tally, seat->name, seat->role, seat->result_is_due,
			   seat->has_result ? &report->seats[i].result : NULL);
	}

	json_t *missing = list_missing(&tally), *differing = list_differing(&tally);
	bool agree = !json_array_size(missing) && !json_array_size(differing) &&
		     !report->room.former_omitted;
	put(event, "results", tally.results);
	put(event, "results_agree",
	    json_object_size(tally.results) ? json_boolean(agree) : json_null());
	put(event, "results_missing", missing);
	put(event, "results_differing", differing);
	put_number(event, "results_omitted", report->room.former_omitted);
	json_decref(tally.due);
	json_decref(tally.authorities);
}
