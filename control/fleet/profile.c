#include "control/fleet/profile.h"

#include "control/fleet/location.h"
#include "control/rooms/labels.h"
#include "protocol/numbers.h"

/* A core that is busier than this takes no more rooms, since its ticks would come late. */
static const double BUSY_MAX = 0.9;

struct room_size {
	uint64_t seats, history_kb;
};

static bool is_too_busy(const struct stats *stats, unsigned core)
{
	const struct stats_sample *now = stats_newest(stats), *then = stats_oldest(stats);
	return (double)(now->cores[core].busy_us - then->cores[core].busy_us) >
	       BUSY_MAX * (double)(now->head.uptime_us - then->head.uptime_us);
}

/* A room lives on one core, so what the cores have free does not add up. */
static struct room_size largest_room(const struct stats *stats)
{
	struct room_size largest = {0};
	for (unsigned i = 0; i < stats->core_count; i++) {
		const struct core_counters *core = &stats_newest(stats)->cores[i];
		if (!core->rooms_free || !core->seats_free || is_too_busy(stats, i) ||
		    core->history_kb_free < ROOM_SETTING_TABLE[ROOM_SETTING_INDEX(history_kb)].min)
			continue;
		largest.seats = max(largest.seats, core->seats_free);
		largest.history_kb = max(largest.history_kb, core->history_kb_free);
	}
	return largest;
}

bool profile_has_space(const struct mirror *mirror)
{
	return largest_room(&mirror->stats).seats > 0;
}

/* Ids are public: every ticket has one. */
static json_t *key_id_json(const struct fleet_key *key)
{
	return json_sprintf("%08x", key->id);
}

bool profile_has_key(const json_t *profile, const struct fleet_key *key)
{
	const json_t *ids = json_object_get(profile, "key_ids");
	json_t *wanted = key_id_json(key);
	bool found = false;
	for (size_t i = 0; i < json_array_size(ids); i++)
		found |= json_equal(json_array_get(ids, i), wanted);
	json_decref(wanted);
	return found;
}

static json_t *key_ids_json(const struct fleet_keys *keys)
{
	json_t *ids = json_array();
	for (unsigned i = 0; i < keys->count; i++)
		json_array_append_new(ids, key_id_json(&keys->keys[i]));
	return ids;
}

static json_t *hints_json(const struct gateway_hints *hints)
{
	uint8_t parts[GATEWAY_HINTS_BYTES_MAX];
	struct writer writer = writer_of(parts, sizeof parts);
	gateway_hints_write(&writer, hints);
	return hex_to_json(writer_bytes(&writer));
}

json_t *profile_json(const struct mirror *mirror, const struct fleet_keys *keys,
		     const struct health *health, bool takes_rooms,
		     const struct gateway_hints *gateway_hints)
{
	struct core_counters sum =
		stats_sum(stats_newest(&mirror->stats), mirror->stats.core_count);
	struct room_size largest = largest_room(&mirror->stats);
	const char *region = mirror->config->node.region,
		   *gateway_url = mirror->config->gateway.public_url;
	struct location here = location_here(mirror, 0);
	json_t *json = json_object();

	put_location(json, &here);
	put_text(json, "version", TICKRELAY_VERSION);
	put_text(json, "state", health->state);
	put(json, "healthy", json_boolean(health->healthy));
	put(json, "takes_rooms", json_boolean(takes_rooms));
	put_text(json, "region", *region ? region : NULL);
	put_text(json, "gateway_url", *gateway_url ? gateway_url : NULL);
	if (*gateway_url)
		put(json, "gateway_hints", hints_json(gateway_hints));
	put(json, "labels", labels_to_json(&mirror->config->node.labels));
	put(json, "key_ids", key_ids_json(keys));
	put_number(json, "cores", mirror->hello.core_count);
	put_fraction(json, "load", load_of(mirror));
#define PUT_GAUGE(name, help) put_number(json, #name, sum.name);
	GAUGES(PUT_GAUGE)
	put(json, "largest_room",
	    json_pack("{sIsI}", "seats", (json_int_t)largest.seats, "history_kb",
		      (json_int_t)largest.history_kb));
	return json;
}
