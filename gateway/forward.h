/* A datagram's path, each way. Nothing is queued: it goes on at once, or is dropped. */
#pragma once

#include "gateway/connection.h"

/* Takes the next bytes of a message from the client. Not 0 if the connection must end. */
int forward_up(struct connection *connection, const void *bytes, size_t size);

/* Passes on what has come to the connection's UDP socket. */
void forward_down(struct connection *connection);
