/* The scripts of fleet/lua/, each of which says what it takes and gives. */
#pragma once

#include <stdlib.h>

#include "control/base/memory.h"
#include "control/redis/connection.h"

/* clang-format off */
/*
 * Those that take a batch, in the order in which batches that wait together are run. A room's record
 * is thus written before its events are, and they before another node is told of it.
 */
#define BATCH_SCRIPTS(X) \
	X(unregister) X(register) X(publish) X(put_back) X(adopt) X(locate) X(rpc_send)
#define SCRIPTS(X) \
	BATCH_SCRIPTS(X) X(expire) X(find_room) X(finish) X(forward) X(heartbeat) X(journal) \
	X(list) X(nodes) X(note_alive) X(reap_node) X(reap_rooms) X(registered) X(route) \
	X(rpc_receive)
/* clang-format on */

#define AS_SCRIPT(name) SCRIPT_##name,
enum lua_script { SCRIPTS(AS_SCRIPT) SCRIPT_COUNT };
#undef AS_SCRIPT

enum { BATCH_SCRIPT_COUNT = SCRIPT_rpc_send + 1 };

/* Scripts give numbers as text. */
static inline uint64_t reply_number(const redisReply *array, size_t index)
{
	return strtoull(reply_text(array, index), NULL, 10);
}

/*
 * The enumerator for the word that a script's reply begins with, from a table of X(symbol, word).
 * A word that is not there is logged, and gives the enumerator after the table's last.
 */
#define SCRIPT_RESULT(reply, TABLE) script_result(reply, (const char *[]){TABLE(AS_WORD) NULL})
unsigned script_result(const redisReply *reply, const char **words);
