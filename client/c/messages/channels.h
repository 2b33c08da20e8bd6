/* The client's end of the message channels. */
#pragma once

#include "client/c/include/tickrelay.h"
#include "protocol/handshake.h"

void channels_free(tickrelay_client *client);

/* After each WELCOME. */
void channels_connect(tickrelay_client *client, const struct welcome *welcome);

void channels_take_part(tickrelay_client *client, struct part *part, bool newest);

/* When it needs an UPLINK, even if nothing else does. */
uint64_t channels_deadline(const tickrelay_client *client);

/* Fills what is left of an UPLINK. `with_tick` if that is the one which aims for the next tick. */
void channels_write(tickrelay_client *client, struct writer *parts, bool with_tick);

/* Whether nothing that a leaving client should wait for is left to send. */
bool channels_is_flushed(const tickrelay_client *client);

bool channels_next_event(tickrelay_client *client, tickrelay_event *event);
