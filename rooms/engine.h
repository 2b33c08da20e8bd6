/*
 * The engine: all the rooms of one core. It does no I/O and reads no clock. Its host gives it
 * datagrams, control's messages and the time, and sends what it gives back. One thread only.
 */
#pragma once

#include "rooms/base/host.h"

/* Allocates all that it will ever use, or returns NULL. Call it on the core that will run it. */
struct engine *engine_new(const struct engine_config *config, const struct engine_host *host,
			  uint64_t now_us);

/* Releases every chunk. */
void engine_free(struct engine *engine);

/*
 * A hint that this datagram will be in the next batch. Its seat is rarely in cache, so a host that
 * says this as it parses each packet lets the wait overlap with the parsing.
 */
void engine_expect(const struct engine *engine, const struct inbound *datagram);

/* At most RECEIVE_BATCH_MAX datagrams, of any size. The engine keeps no pointer into them. */
void engine_receive(struct engine *engine, struct inbound *datagrams, unsigned count,
		    uint64_t now_us);

/* Does a short burst of the work that is due, and says whether there was any. */
bool engine_advance(struct engine *engine, uint64_t now_us);

/* When engine_advance() next has work, or UINT64_MAX. */
uint64_t engine_deadline(const struct engine *engine);

/*
 * Acts on one whole message from control. Its answer is lost if tell_control() refuses it, so hold
 * a message back until REPORT_BYTES_MAX can be told; for a FREEZE, IPC_BYTES_MAX.
 */
void engine_command(struct engine *engine, struct bytes message, uint64_t now_us);

void engine_set_keys(struct engine *engine, const struct fleet_keys *keys);

/* Sends every seat to its standby, or says that the relay stops. Only engine_free() may follow. */
void engine_shut_down(struct engine *engine, uint64_t now_us);

/* Where a room is in its engine, for a host that wants to tell its datagrams from others. */
struct room_location {
	uint32_t index;
	uint8_t instance[INSTANCE_BYTES];
	uint32_t first_connection, connection_count;
	unsigned peer_count;
};

/*
 * Finds a room that has not ended, and changes nothing. It is quick if `location` is already right.
 * `peers`, unless NULL, gets the addresses of the connected seats: at most SEATS_MAX.
 */
bool engine_locate_room(const struct engine *engine, const char *name,
			struct room_location *location, struct address *peers);
