/* The scripts of fleet/lua/, each of which says what it takes and gives. */
#pragma once

#include <stdlib.h>

#include "control/fleet/connection.h"

/* clang-format off */
#define SCRIPTS(X) \
	X(adopt) X(amend) X(beat) X(bury) X(claim) X(claims) X(disown) X(finish) X(forward) X(list) \
	X(locate) X(nodes) X(post) X(publish) X(publish_provoked) X(receive) X(route) X(successor) \
	X(visit)
/* clang-format on */

#define AS_SCRIPT(name) SCRIPT_##name,
enum script { SCRIPTS(AS_SCRIPT) SCRIPT_COUNT };
#undef AS_SCRIPT

/* Scripts give numbers as text. */
static inline uint64_t reply_number(const redisReply *array, size_t index)
{
	return strtoull(reply_text(array, index), NULL, 10);
}
