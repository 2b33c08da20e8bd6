/* All that a socket needs to know of its client, beyond the public calls. */
#pragma once

#include "client/c/include/tickrelay.h"
#include "protocol/ticket.h"

const struct ticket *client_ticket(const tickrelay_client *client);
