/*
 * The simulated link and clock under an unmodified libenet.so. Its calls to its own clock and
 * socket functions go through the dynamic linker, which prefers the ones that this program defines.
 */
#pragma once

#include "tests/bench/link/trial.h"

/* Sockets are numbered as they are made, seats first. A socket's number is also its port. */
enum { RELAY_SOCKET = SEATS };

extern struct enet_network {
	uint64_t now_us, random;
	int socket_count;
	struct path up[SEATS], down[SEATS];
	struct trial *trial;
	uint32_t frames_sealed;
	struct tick_count counts[SEATS];
} network;

/* The link loses nothing until it is impaired: ENet's handshake can stall for minutes at 20%. */
void network_open(struct trial *trial, uint64_t seed);
void network_impair(const struct impairment *link);
void network_close(void);

/* When the next packet arrives anywhere. */
uint64_t network_deadline(void);
