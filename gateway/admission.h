/* Who may connect: how many from one place, and the pages of which sites. */
#pragma once

#include "gateway/gateway.h"

/* An IPv4 address or an IPv6 /64, while it has connections. */
struct network;

/* Counts a connection in. NULL, with the reason, if there is no place for it. */
struct network *admission_enter(struct gateway *gateway, const struct address *peer,
				enum close_reason *refusal);

void admission_leave(struct gateway *gateway, struct network *network);

bool admission_allows_origin(const struct origin_list *list, const char *origin);
