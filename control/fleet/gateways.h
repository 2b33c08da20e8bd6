/* Which gateways tickets name, and where this node's gateway may send. */
#pragma once

#include "control/fleet/peers.h"
#include "protocol/ticket.h"

struct gateways *gateways_new(const struct config *config, const struct gateway_hints *own_hints);

/* After each refresh of the view. */
void gateways_review(struct gateways *gateways, const struct peers *peers);

/* Gives a ticket this node's gateway, the standby's, and others of the fleet while it has space. */
void gateways_name_in(const struct gateways *gateways, struct ticket *ticket, const char *standby);
