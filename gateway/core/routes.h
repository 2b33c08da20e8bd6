/* The numbers by which a node's answers find their connections. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct connection;

struct routes {
	struct route_slot {
		struct connection *connection;
		uint32_t route; /* its index, and a count of its uses */
		uint32_t next_free;
	} * slots; /* the first is not used, so that no route is 0 */
	uint32_t end, first_free;
};

bool routes_init(struct routes *routes, uint32_t capacity);

/* There must be space. */
uint32_t routes_add(struct routes *routes, struct connection *connection);
void routes_remove(struct routes *routes, uint32_t route);
struct connection *routes_find(const struct routes *routes, uint32_t route);
