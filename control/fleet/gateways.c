#include "control/fleet/gateways.h"

#include <sodium.h>

#include "common/log.h"
#include "common/node_list.h"

struct gateways {
	const struct config *config;
	const struct gateway_hints *own_hints;
	json_t *offered; /* the profiles of the nodes whose gateways tickets may name */
	bool warned;
};

struct gateways *gateways_new(const struct config *config, const struct gateway_hints *own_hints)
{
	struct gateways *gateways = allocate_zeroed(sizeof *gateways);
	*gateways = (struct gateways){config, own_hints, .offered = json_array()};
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
void gateways_review(struct gateways *gateways, const struct peers *peers)
{
	struct address *ports = NULL;
	size_t port_count = 0;

	json_array_clear(gateways->offered);
	for (struct peer_node *peer = LIST_FIRST(&peers->all); peer; peer = LIST_NEXT(peer, link)) {
		if (!peer->is_listed)
			continue;
		ports = must(reallocarray(ports,
					  port_count + (size_t)CORES_MAX * TICKET_ADDRESSES_MAX,
					  sizeof *ports));
		port_count += add_game_ports(ports + port_count, peer->profile);
		if (peer->is_live && *text_at(peer->profile, "gateway_url") &&
		    strcmp(text_at(peer->profile, "state"), "draining") != 0)
			json_array_append(gateways->offered, peer->profile);
	}
	tell_gateway(gateways, ports, port_count);
	free(ports);
}

/* Nodes behind one load balancer share a URL. */
static void name_url(struct ticket *ticket, const char *url, struct gateway_hints hints)
{
	for (unsigned i = 0; i < ticket->gateway_count; i++)
		if (strcmp(ticket->gateways[i], url) == 0)
			return;
	if (!*url || ticket->gateway_count == TICKET_GATEWAYS_MAX)
		return;
	ticket->hints[ticket->gateway_count] = hints;
	format_into(ticket->gateways[ticket->gateway_count++], sizeof *ticket->gateways, "%s", url);
}

static struct gateway_hints hints_of(const json_t *profile)
{
	const char *hex = text_at(profile, "gateway_hints");
	uint8_t parts[GATEWAY_HINTS_BYTES_MAX];
	size_t size = 0;
	sodium_hex2bin(parts, sizeof parts, hex, strlen(hex), NULL, &size, NULL);
	return gateway_hints_read((struct bytes){parts, size});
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
			name_url(ticket, text_at(profile, "gateway_url"), hints_of(profile));
	}
}

void gateways_name_in(const struct gateways *gateways, struct ticket *ticket, const char *standby)
{
	const struct config *config = gateways->config;
	name_url(ticket, config->gateway.public_url, *gateways->own_hints);
	name_those_with(gateways->offered, ticket, "node", standby);
	name_those_with(gateways->offered, ticket, "region", config->node.region);
	name_those_with(gateways->offered, ticket, NULL, NULL);
}
