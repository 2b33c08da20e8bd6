#include "gateway/core/routes.h"

#include <stdlib.h>

enum { INDEX_END = 1 << 20 };

bool routes_init(struct routes *routes, uint32_t capacity)
{
	*routes = (struct routes){calloc(capacity + 1, sizeof *routes->slots), .end = 1};
	return routes->slots;
}

uint32_t routes_add(struct routes *routes, struct connection *connection)
{
	uint32_t index = routes->first_free ?: routes->end++;
	struct route_slot *slot = &routes->slots[index];
	routes->first_free = slot->next_free;
	*slot = (struct route_slot){connection, .route = (slot->route ?: index) + INDEX_END};
	return slot->route;
}

void routes_remove(struct routes *routes, uint32_t route)
{
	routes->slots[route % INDEX_END] = (struct route_slot){NULL, route, routes->first_free};
	routes->first_free = route % INDEX_END;
}

struct connection *routes_find(const struct routes *routes, uint32_t route)
{
	uint32_t index = route % INDEX_END;
	return index < routes->end && routes->slots[index].route == route
		       ? routes->slots[index].connection
		       : NULL;
}
