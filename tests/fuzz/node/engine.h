/* The node's engine and its players. Apart from node.h, since control has a struct room too. */
#pragma once

#include "protocol/ipc.h"
#include "rooms/engine.h"

uint64_t node_now_us(void);

/* engine.c */
extern struct core_counters hosted_counters;

/* The last engine's rooms must give back all that they took. */
void hosted_restart(const struct fleet_keys *keys,
		    bool (*tell_control)(void *context, struct bytes head, struct bytes tail));
void hosted_command(struct bytes message);
void hosted_receive(struct inbound datagram);
void hosted_work(void);

/* False if no room has that seat. */
bool hosted_write_ticket(uint16_t seat, char text[TICKET_TEXT_BYTES_MAX]);

/* A checkpoint's body, and the records around it. Those after it make it a crash's evidence. */
struct remains {
	uint32_t first_record;
	struct bytes before, after, body;
};

/* Seals them as their node would have, and has the engine take the room over. */
void hosted_adopt(const struct remains *remains);

/* players.c: real clients, which send a little of everything. */
void players_add(uint16_t seat);
void players_deliver(void *context, const struct send_batch *batch);
void players_play(void);
void players_free(void);
