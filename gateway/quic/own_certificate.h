/*
 * Without `cert_file`, WebTransport has a certificate that the gateway signs itself. A browser
 * takes one by its hash, which control puts in tickets, if it lasts less than two weeks.
 */
#pragma once

#include "gateway/core/gateway.h"

/* Installs one, and its successors when they are due. */
bool own_certificate_start(struct gateway *gateway, uv_loop_t *loop, struct error *error);
