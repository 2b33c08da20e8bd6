/* A datagram's path, each way. Nothing is queued: it goes on within the turn, or is dropped. */
#pragma once

#include "gateway/core/connection.h"

/* Opens `nodes`. */
bool forward_start(struct gateway_worker *worker, struct error *error);

/* Counts a message, a fragment or a packet from the client. False if the connection is closing. */
bool forward_admit(struct connection *connection);

void forward_up(struct connection *connection, struct bytes message);
