#include "control/fleet/location.h"

#include <event2/util.h>
#include <inttypes.h>

#include "common/socket_name.h"
#include "control/base/memory.h"

struct location location_here(const struct mirror *mirror, unsigned core)
{
	struct location location = {.boot_id = mirror->hello.boot_id,
				    .core = core,
				    .addresses = mirror_core_addresses(mirror, core)};
	memcpy(location.node, mirror->config->node.name, sizeof location.node);
	return location;
}

struct location location_in_profile(const json_t *profile, unsigned core)
{
	struct location location = {.boot_id = strtoull(text_at(profile, "boot"), NULL, 16),
				    .core = core,
				    .addresses = addresses_at(profile, core)};
	format_into(location.node, sizeof location.node, "%s", text_at(profile, "node"));
	return location;
}

void put_location(json_t *object, const struct location *location)
{
	put_text(object, "node", location->node);
	if (!location->addresses.count)
		return;
	put(object, "addresses", addresses_json(location->addresses));
	put_text(object, "boot", boot_to_text(location->boot_id).text);
}

void addresses_add(struct node_addresses *node, const char *text, unsigned cores_on)
{
	union socket_name name;
	if (node->count == TICKET_ADDRESSES_MAX ||
	    evutil_parse_sockaddr_port(text, &name.any, &(int){sizeof name}) != 0)
		return;
	struct address address = socket_name_to_address(&name);
	if (!address.port || cores_on > (unsigned)(UINT16_MAX - address.port))
		return;
	address.port += cores_on;
	node->addresses[node->count++] = address;
}

struct node_addresses addresses_at(const json_t *object, unsigned cores_on)
{
	const json_t *texts = json_object_get(object, "addresses");
	struct node_addresses found = {0};
	for (size_t i = 0; i < json_array_size(texts); i++)
		addresses_add(&found, json_string_value(json_array_get(texts, i)) ?: "", cores_on);
	return found;
}

bool addresses_equal(const struct node_addresses *a, const struct node_addresses *b)
{
	return a->count == b->count && a->count <= TICKET_ADDRESSES_MAX &&
	       memcmp(a->addresses, b->addresses, a->count * sizeof *a->addresses) == 0;
}

json_t *addresses_json(struct node_addresses node)
{
	char text[ADDRESS_TEXT_BYTES];
	json_t *json = json_array();
	for (unsigned i = 0; i < node.count; i++)
		json_array_append_new(json, json_string(address_format(&node.addresses[i], text)));
	return json;
}

struct boot_text boot_to_text(uint64_t boot_id)
{
	struct boot_text out;
	format_into(out.text, sizeof out.text, "%016" PRIx64, boot_id);
	return out;
}
