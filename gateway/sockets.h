/* Kernel sockets that serve both families, or IPv4 alone on a host without IPv6. */
#pragma once

#include "common/socket_name.h"

/* It never blocks. -1, with errno, on failure. */
int socket_open(int type);

/* As the sockets of socket_open() take it. */
union socket_name socket_name_of(const struct address *address);
