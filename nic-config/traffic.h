/* Whether the host itself depends on an interface. This is what keeps an SSH connection alive. */
#pragma once

#include "nic-config/host.h"

/* How it does, as in "eno1 has the address 192.0.2.7". Empty if it doesn't. */
struct text traffic_through(const char *interface);

/* The interface that has this address, of AF_INET or AF_INET6, or empty. */
struct text interface_with_address(int family, const uint8_t *ip);
