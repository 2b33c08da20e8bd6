/* The client's replica of a state room. In a lockstep room these calls do nothing. */
#pragma once

#include "client/c/include/tickrelay.h"
#include "protocol/datagram.h"
#include "protocol/handshake.h"

void replica_free(tickrelay_client *client);

/* After each WELCOME, once the inputs have been resumed. */
void replica_connect(tickrelay_client *client, const struct welcome *welcome);

void replica_take_schema(tickrelay_client *client, struct reader *body);

/* `next_input` is from the head of the part's own datagram. */
void replica_take_state(tickrelay_client *client, struct reader *body, uint16_t next_input);

/* When it needs an UPLINK, even if nothing else does. */
uint64_t replica_deadline(const tickrelay_client *client);
void replica_write_held(const tickrelay_client *client, struct writer *parts);

/* When the game is due a TICK event, or NEVER. */
uint64_t replica_tick_deadline(const tickrelay_client *client);

/* As the relay last said, or NO_HOST. */
uint16_t replica_host(const tickrelay_client *client);

/* Turns the game's changes into inputs, as many as one pass carries. */
void replica_queue_edits(tickrelay_client *client);
bool replica_has_edits(const tickrelay_client *client);

bool replica_next_event(tickrelay_client *client, tickrelay_event *event);
void replica_describe(const tickrelay_client *client, tickrelay_info *info);
