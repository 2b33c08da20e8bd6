/* How a proxy says who its client is. */
#pragma once

#include "common/config.h"
#include "protocol/cursor.h"

enum { PROXY_HEADER_BYTES_MAX = 1024 };

bool proxy_is_trusted(const struct network_list *proxies, const struct address *peer);

/*
 * The size of the PROXY header, of either version, that `bytes` begin with; 0 if there is no whole
 * one. A proxy's own connection, such as a health check, leaves `client` alone.
 */
size_t proxy_read_header(struct bytes bytes, struct address *client);

/*
 * Sets `client` to the last address of X-Forwarded-For that is not a proxy's. Those before it are
 * whatever the client liked. It changes `list`.
 */
void proxy_read_forwarded_for(char *list, const struct network_list *proxies,
			      struct address *client);
