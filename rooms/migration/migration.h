/* A room's planned move from one node to the next, and what the node that it left still does. */
#pragma once

#include "rooms/room/room.h"

/* Stops the room's frames and gives control all that the next node needs. */
enum engine_error migration_freeze(struct room *room, uint32_t request);
enum engine_error migration_thaw(struct room *room);

/* The room stays frozen until migration_note_join(), so an unused copy does nothing. */
enum engine_error migration_adopt(struct engine *engine, const struct ipc_handover *message,
				  struct bytes evidence, struct room **room);
void migration_note_join(struct room *room);

/* The room is elsewhere now, in a later epoch. With no address, players go to their standby. */
enum engine_error migration_finish(struct room *room, uint32_t epoch,
				   const struct node_addresses *node);

/* Tells a seat where its room has gone. */
void migration_send_move(struct room *room, struct seat *seat);

/* Thaws a room that control has forgotten. Returns when to call again. */
uint64_t migration_poll(struct room *room);
