#include "control/fleet/peers.h"

#include "common/log.h"
#include "control/fleet/profile.h"
#include "control/rooms/labels.h"

/* For the figures, which no version shows. A refresh reads every profile, so large fleets do fewer.
 */
enum { REFRESH_EVERY_MS = 250, REFRESH_MS_PER_NODE = 100 };

struct peer_node *peers_named(const struct peers *peers, const char *name)
{
	struct peer_node *peer = LIST_FIRST(&peers->all);
	while (peer && strcmp(peer->name, name) != 0)
		peer = LIST_NEXT(peer, link);
	return peer;
}

const json_t *peers_find(const struct peers *peers, const char *name)
{
	const struct peer_node *peer = peers_named(peers, name);
	return peer && peer->is_live ? peer->profile : NULL;
}

struct fleet_summary peers_summarize(const struct peers *peers)
{
	struct fleet_summary summary = {.survives_node_loss = true};
	for (struct peer_node *peer = LIST_FIRST(&peers->all); peer; peer = LIST_NEXT(peer, link)) {
		summary.live_count += peer->is_live;
		if (peer->is_live && number_at(peer->profile, "rooms_unprotected"))
			summary.survives_node_loss = false;
	}
	return summary;
}

struct location peer_location_for(const struct peer_node *peer,
				  const uint8_t instance[INSTANCE_BYTES])
{
	unsigned cores = (unsigned)number_at(peer->profile, "cores");
	return location_in_profile(peer->profile, cores ? instance[0] % cores : 0);
}

static struct peer_node *find_or_add(struct peers *peers, const char *name)
{
	config_name kept;
	format_into(kept, sizeof kept, "%s", name);
	struct peer_node *peer = peers_named(peers, kept);
	if (!peer) {
		peer = allocate_zeroed(sizeof *peer);
		memcpy(peer->name, kept, sizeof kept);
		TAILQ_INIT(&peer->standby_rooms);
		LIST_INSERT_HEAD(&peers->all, peer, link);
	}
	return peer;
}

static bool differs_in(const json_t *a, const json_t *b, const char *key)
{
	return !json_equal(json_object_get(a, key), json_object_get(b, key));
}

/* Without it, the peer could read neither this node's tickets nor its checkpoints. */
static void check_key(const struct peers *peers, struct peer_node *peer)
{
	bool lacks_key = !profile_has_key(peer->profile, &peers->keys->keys[0]);
	if (lacks_key && !peer->lacks_key)
		log_warning("node %s lacks the key that this node signs with, so it can't take its "
			    "rooms; give it the same keys",
			    peer->name);
	peer->lacks_key = lacks_key;
}

/* Takes `profile`. */
static void take_profile(struct peers *peers, json_t *profile, bool is_live)
{
	const struct config *config = peers->config;
	struct peer_node *peer = find_or_add(peers, text_at(profile, "node"));
	const json_t *largest = json_object_get(profile, "largest_room");

	if (peer->profile)
		peer->was_reconfigured |= differs_in(profile, peer->profile, "addresses") ||
					  differs_in(profile, peer->profile, "cores") ||
					  differs_in(profile, peer->profile, "labels");
	json_decref(peer->profile);
	peer->profile = profile;
	peer->is_listed = true;
	peer->is_live = is_live;
	peer->is_candidate = is_live && strcmp(text_at(profile, "state"), "ready") == 0 &&
			     strcmp(peer->name, config->node.name) != 0;
	if (peer->is_candidate)
		check_key(peers, peer);
	peer->is_candidate &= !peer->lacks_key;
	peer->is_near = *config->node.region &&
			strcmp(text_at(profile, "region"), config->node.region) == 0;
	peer->labels = labels_from_json(json_object_get(profile, "labels"));
	peer->first_address = addresses_at(profile, 0).addresses[0];
	peer->free = (struct space){(uint64_t)number_at(profile, "rooms_free"),
				    (uint64_t)number_at(profile, "seats_free"),
				    (uint64_t)number_at(profile, "history_kb_free")};
	peer->largest_room = (struct space){1, (uint64_t)number_at(largest, "seats"),
					    (uint64_t)number_at(largest, "history_kb")};
	peer->arriving = (struct space){0};
}

static void forget_unlisted(struct peers *peers)
{
	for (struct peer_node *peer = LIST_FIRST(&peers->all), *next; peer; peer = next) {
		next = LIST_NEXT(peer, link);
		if (peer->is_listed || !TAILQ_EMPTY(&peer->standby_rooms))
			continue;
		LIST_REMOVE(peer, link);
		json_decref(peer->profile);
		free(peer);
	}
}

void peers_take_nodes(struct peers *peers, const redisReply *reply)
{
	size_t count = reply->elements / 2;

	for (struct peer_node *peer = LIST_FIRST(&peers->all); peer; peer = LIST_NEXT(peer, link))
		peer->is_listed = peer->is_live = peer->is_candidate = false;
	for (size_t i = 0; i < count; i++)
		take_profile(peers, json_loads(reply_text(reply, 2 * i), 0, NULL),
			     strtoll(reply_text(reply, 2 * i + 1), NULL, 10) > 0);
	forget_unlisted(peers);
	format_into(peers->version, sizeof peers->version, "%s", reply_text(reply, 2 * count));
	peers->due_ms = monotonic_ms() + REFRESH_EVERY_MS + REFRESH_MS_PER_NODE * count;
	peers->refreshed(peers->context);
}

static void on_nodes(void *context, const redisReply *reply)
{
	struct peers *peers = context;
	peers->is_refreshing = false;
	if (reply)
		peers_take_nodes(peers, reply);
}

void peers_refresh(struct peers *peers)
{
	if (peers->is_refreshing)
		return;
	peers->is_refreshing = true;
	session_run(peers->redis, SCRIPT_nodes, NO_WORDS, NO_WORDS, on_nodes, peers);
}

bool peers_are_current(struct peers *peers, const char *version)
{
	if (strcmp(version, peers->version) == 0)
		return true;
	peers_refresh(peers);
	return false;
}

void peers_review(struct peers *peers, const char *version)
{
	if (peers_are_current(peers, version) && monotonic_ms() >= peers->due_ms)
		peers_refresh(peers);
}
