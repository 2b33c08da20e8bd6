/* For browsers: which gateways tickets name, and where this node's gateway may send. */
#pragma once

#include "control/fleet/session.h"
#include "protocol/ticket.h"

struct gateways *gateways_new(const struct config *config, struct redis_session *redis);

/*
 * After a heartbeat, with its count of live nodes and its list of those that take no rooms. Asks
 * Redis for the fleet's nodes if either has changed, and now and then anyway.
 */
void gateways_review(struct gateways *gateways, uint64_t live_count, const char *unready);

/* Gives a ticket this node's gateway, the standby's, and others of the fleet while it has space. */
void gateways_name_in(const struct gateways *gateways, struct ticket *ticket, const char *standby);
