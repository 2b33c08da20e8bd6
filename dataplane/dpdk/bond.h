/* An LACP bond of two ports, which DPDK presents as one more port. */
#pragma once

#include "common/config.h"

bool bond_create(uint16_t *bond, const uint16_t members[BOND_MEMBERS], const struct config *config,
		 struct error *error);

/* A link that is up carries nothing until the switch has agreed. */
bool bond_member_is_distributing(uint16_t bond, uint16_t member);
