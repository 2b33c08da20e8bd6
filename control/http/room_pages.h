/* /rooms and /rooms/ID. */
#pragma once

#include <event2/http.h>

#include "control/node.h"

/* `encoded` is what follows "/rooms/": a name, or nothing for the list. */
void serve_rooms(struct node *node, struct evhttp_request *request, const char *encoded);
