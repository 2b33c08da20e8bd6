/* Kernel sockets that serve both families, or IPv4 alone on a host without IPv6. */
#pragma once

#include "common/socket_name.h"

/* It never blocks. -1, with errno, on failure. */
int socket_open(int type);

/* As the sockets of socket_open() take it. */
union socket_name socket_name_of(const struct address *address);

/*
 * One of a port's sockets, of which each thread has its own. The first fails if another program
 * has the port, even one that would share it. -1, with errno, on failure.
 */
int socket_open_shared(int type, const struct address *address, bool is_first);

static inline socklen_t socket_name_size(const union socket_name *name)
{
	return name->any.sa_family == AF_INET ? sizeof name->ipv4 : sizeof name->ipv6;
}
