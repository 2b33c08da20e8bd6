/*
 * What lies between the players and the relay. bench-dpdk is linked with medium_rings.c,
 * bench-virtio with medium_virtio.c, and bench-kernel with medium_kernel.c.
 */
#pragma once

#include "tests/bench/load_generator.h"
#include "tests/bench/options.h"
#include "tests/bench/stopwatch.h"

extern const char MEDIUM_PROGRAM[], MEDIUM_SUMMARY[];

/* Opens the rig's device, and starts its cores. */
void medium_open(struct rig *rig, const struct options *options);

/* After the cores have stopped. */
void medium_close(struct rig *rig);

/* Calls `work` on the players' processor, and waits for it. Only there may the rest be called. */
void medium_as_players(void (*work)(void *), void *argument);

/* The datagram may wait for medium_flush(). */
void medium_send(unsigned core, uint32_t player, struct bytes datagram);
void medium_flush(void);

/* Gives the generator what its core has sent. Returns how many ns of this are the relay's. */
uint64_t medium_deliver(struct load_generator *generator, struct stopwatch *watch);
