#include "control/fleet/gateways.h"

#include "common/log.h"
#include "common/node_list.h"
#include "control/fleet/record.h"

/* For changes that no heartbeat shows. A refresh reads every profile, so large fleets do fewer. */
enum { REFRESH_EVERY_MS = 500, REFRESH_MS_PER_NODE = 100 };

struct gateways {
	const struct config *config;
	struct redis_session *redis;
	json_t *offered; /* the profiles of the nodes whose gateways tickets may name */
	uint64_t live_count, due_ms;
	char *unready;
	bool warned;
};

struct gateways *gateways_new(const struct config *config, struct redis_session *redis)
{
	struct gateways *gateways = allocate_zeroed(sizeof *gateways);
	*gateways = (struct gateways){config, redis, .offered = json_array(),
				      .unready = must(strdup(""))};
	return gateways;
}

static size_t add_game_ports(struct address *ports, const json_t *profile)
{
	size_t count = 0;
	for (unsigned core = 0; core < CORES_MAX && core < number_at(profile, "cores"); core++) {
		struct node_addresses found = addresses_at(profile, core);
		for (unsigned i = 0; i < found.count; i++)
			ports[count++] = found.addresses[i];
	}
	return count;
}

static void tell_gateway(struct gateways *gateways, const struct address *ports, size_t count)
{
	struct error error;
	bool written = node_list_write(gateways->config, ports, count, &error);
	if (!written && !gateways->warned)
		log_warning("%s; a gateway here will not learn of the fleet's nodes", error.text);
	gateways->warned = !written;
}

/* A node without a lease keeps its ports, since its matches outlive its control. */
static void on_nodes(void *context, const redisReply *found)
{
	struct gateways *gateways = context;
	if (!found) {
		gateways->due_ms = 0;
		return;
	}
	size_t node_count = found->elements / 2, port_count = 0;
	struct address *ports = allocate_zeroed((node_count + 1) * CORES_MAX *
						TICKET_ADDRESSES_MAX * sizeof *ports);

	json_array_clear(gateways->offered);
	for (size_t i = 0; i < node_count; i++) {
		json_t *profile = json_loads(reply_text(found, 2 * i), 0, NULL);
		bool live = strtoll(reply_text(found, 2 * i + 1), NULL, 10) > 0;
		port_count += add_game_ports(ports + port_count, profile);
		if (live && *text_at(profile, "gateway_url") &&
		    strcmp(text_at(profile, "state"), "draining") != 0)
			json_array_append(gateways->offered, profile);
		json_decref(profile);
	}
	tell_gateway(gateways, ports, port_count);
	free(ports);
}

void gateways_review(struct gateways *gateways, uint64_t live_count, const char *unready)
{
	if (live_count == gateways->live_count && strcmp(unready, gateways->unready) == 0 &&
	    monotonic_ms() < gateways->due_ms)
		return;
	free(gateways->unready);
	gateways->unready = must(strdup(unready));
	gateways->live_count = live_count;
	gateways->due_ms = monotonic_ms() + REFRESH_EVERY_MS + REFRESH_MS_PER_NODE * live_count;
	session_run(gateways->redis, SCRIPT_nodes, NO_WORDS, NO_WORDS, on_nodes, gateways);
}

/* Nodes behind one load balancer share a URL. */
static void name_url(struct ticket *ticket, const char *url)
{
	for (unsigned i = 0; i < ticket->gateway_count; i++)
		if (strcmp(ticket->gateways[i], url) == 0)
			return;
	if (*url && ticket->gateway_count < TICKET_GATEWAYS_MAX)
		format_into(ticket->gateways[ticket->gateway_count++], sizeof *ticket->gateways,
			    "%s", url);
}

/* Each room starts at a place of its own in the list, which spreads rooms over the gateways. */
static void name_those_with(const json_t *offered, struct ticket *ticket, const char *field,
			    const char *value)
{
	size_t count = json_array_size(offered);
	uint32_t start;
	memcpy(&start, ticket->pass.instance, sizeof start);
	for (size_t i = 0; i < count && ticket->gateway_count < TICKET_GATEWAYS_MAX; i++) {
		const json_t *profile = json_array_get(offered, (start + i) % count);
		if (!field || strcmp(text_at(profile, field), value) == 0)
			name_url(ticket, text_at(profile, "gateway_url"));
	}
}

void gateways_name_in(const struct gateways *gateways, struct ticket *ticket, const char *standby)
{
	const struct config *config = gateways->config;
	name_url(ticket, config->gateway.public_url);
	name_those_with(gateways->offered, ticket, "node", standby);
	name_those_with(gateways->offered, ticket, "region", config->node.region);
	name_those_with(gateways->offered, ticket, NULL, NULL);
}
