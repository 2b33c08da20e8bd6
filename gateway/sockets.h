/* Kernel sockets that serve both families, or IPv4 alone on a host without IPv6. */
#pragma once

#include <netinet/in.h>

#include "protocol/address.h"

union socket_name {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

/* It never blocks. -1, with errno, on failure. */
int socket_open(int type);

/* As the sockets of socket_open() take it. */
union socket_name socket_name_of(const struct address *address);

struct address socket_name_to_address(const union socket_name *name);

void socket_set(int socket, int level, int option, int value);
