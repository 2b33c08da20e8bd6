/* What a gateway and its clients agree on, as in docs/reference/protocol-gateway.md. */
#pragma once

#define GATEWAY_SUBPROTOCOL "tickrelay.1"

enum gateway_refusal {
	GATEWAY_REFUSES_ORIGIN = 4403,
	GATEWAY_ADDRESS_FULL = 4429,
	GATEWAY_FULL = 4503,
};
