/* Where a room runs, or could: one core of one run of a node's dataplane. */
#pragma once

#include "control/base/json.h"
#include "control/rooms/mirror.h"

struct location {
	config_name node;
	uint64_t boot_id;
	unsigned core;
	struct node_addresses addresses; /* with that core's port */
};

struct location location_here(const struct mirror *mirror, unsigned core);
struct location location_in_profile(const json_t *profile, unsigned core);

/* Adds `node`, and `boot` and `addresses` if it has any. */
void put_location(json_t *object, const struct location *location);

/* Leaves out a text that is no address with a port, and any beyond the most that a node has. */
void addresses_add(struct node_addresses *node, const char *text, unsigned cores_on);

/* An object's `addresses`, with `cores_on` added to each port. */
struct node_addresses addresses_at(const json_t *object, unsigned cores_on);

bool addresses_equal(const struct node_addresses *a, const struct node_addresses *b);
json_t *addresses_json(struct node_addresses node);

struct boot_text {
	char text[2 * sizeof(uint64_t) + 1];
};

struct boot_text boot_to_text(uint64_t boot_id);
