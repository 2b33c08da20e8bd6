/* /rooms and /rooms/ID. */
#pragma once

#include <event2/http.h>

#include "control/rooms/mirror.h"

/* `encoded` is what follows "/rooms/": a name, or nothing for the list. */
void serve_rooms(const struct mirror *mirror, struct evhttp_request *request, const char *encoded);
