/* The game's hook for logs. */
#pragma once

#include "client/c/include/tickrelay.h"
#include "protocol/compiler.h"

/* As printf(). For what happens rarely, and never for a key or another player's text. */
PRINTF_LIKE(2, 3) void client_log(const tickrelay_client *client, const char *format, ...);
