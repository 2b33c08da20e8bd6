#include "control/node.h"

#include "control/fleet/own_gateway.h"

bool node_start(struct node *node, struct error *error)
{
	const struct config *config = &node->config;
	const char *name = config->node.name;
	struct event_base *loop = node->loop;
	struct mirror *mirror = &node->mirror;
	struct lease *lease = &node->lease;
	struct peers *peers = &node->peers;
	struct directory *directory = &node->directory;

	/* From the lowest folder up. */
	mirror->config = config;
	node->replays = replays_new(loop, config, mirror, error);
	if (!node->replays || !mirror_start(mirror, loop, error))
		return false;

	keyspace_init(&node->keyspace, config->redis.fleet, name);
	struct redis_session *redis =
		session_new(loop, config, &node->keyspace, lease_take_session, lease);
	struct probes *probes = probes_new(loop);
	*lease = (struct lease){config,
				&node->keys,
				mirror,
				redis,
				probes,
				&node->drain.on,
				.listing = &node->directory.listing,
				.catching_up = &node->directory.sweep_wanted,
				.rooms_unprotected = &node->standbys.unprotected_count,
				.gateway_hints = own_gateway_watch(loop, config),
				.peer_address = node->history_server.announced};
	lease_start(lease, loop);
	*peers = (struct peers){config, &node->keys, .redis = redis};
	standbys_init(&node->standbys, peers);
	*directory = (struct directory){mirror, redis, lease, &node->write_queue,
					.standbys = &node->standbys};
	node->write_queue = (struct write_queue){mirror, redis, .lease = lease};
	node->events = (struct events){name, &node->write_queue, directory, node->replays};
	node->gateways = gateways_new(config, lease->gateway_hints);

	node->rpc = (struct peer_rpc){name, .redis = redis};
	struct peer_tls *tls = peer_tls_new(loop, &node->keys);
	node->history_server = (struct history_server){loop, mirror, node->replays, .tls = tls};
	node->history_fetcher = (struct history_fetcher){loop, peers, .tls = tls};
	history_fetcher_start(&node->history_fetcher);
	if (!history_server_start(&node->history_server, error))
		return false;
	node->source = (struct migration_source){
		loop,      mirror,     lease,         peers,
		directory, &node->rpc, node->replays, .history_server = &node->history_server};
	node->target = (struct migration_target){mirror,    lease,      peers,
						 directory, &node->rpc, .events = &node->events};
	node->arbiter =
		(struct takeover_arbiter){config, mirror, redis, lease, peers, .probes = probes};
	takeover_start(&node->arbiter, loop);
	node->reaper = (struct reaper){loop, redis, probes, .writes = &node->write_queue};
	node->drain = (struct drain){config->node.run_dir, mirror, lease, .source = &node->source};
	drain_init(&node->drain, loop);

	node->searches = (struct searches){loop, mirror, peers, .rpc = &node->rpc};
	node->api = (struct api){loop,
				 name,
				 &node->keys,
				 mirror,
				 redis,
				 lease,
				 peers,
				 directory,
				 node->gateways,
				 &node->drain,
				 &node->write_queue,
				 &node->searches};
	node->consumer = consumer_new(&node->api, &node->rpc);
	node->status = (struct status_sources){config,
					       mirror,
					       lease,
					       &node->standbys,
					       &node->write_queue,
					       &node->searches,
					       .replays = node->replays};
	node->http = http_new(loop, &node->status, error);
	listeners_attach(node);
	return node->http != NULL;
}
