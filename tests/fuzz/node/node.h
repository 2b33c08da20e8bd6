/*
 * A whole node in one thread: the real control and a real engine, joined by their socket, on a
 * simulated clock. Redis is played from a script, and nothing is sent to any network.
 */
#pragma once

#include "control/fleet/scripts.h"
#include "control/node.h"
#include "tests/fuzz/node/engine.h"

/* node.c */
#define NODE_HTTP_SOCKET "http.sock"
#define NODE_TOKEN "0123456789abcdef"

extern struct node fuzzed_node;

/* The far end of control's newest connection to another node, or NULL. */
extern struct bufferevent *node_peer;

/* Around each input. Control lives on, as it does through restarts of the dataplane. */
void node_begin(void);
void node_end(void);

/* Does all that is due, and goes on for that long. */
void node_run(unsigned ms);

/* dataplane.c */
void fake_dataplane_listen(void);
void fake_dataplane_restart(void);
void fake_dataplane_advance(void);

/* As if from control. The answer goes to control, which did not ask. */
void fake_dataplane_command(enum ipc_type type, struct bytes body);

/* These stand for an engine that has gone wrong. The bytes must last until node_end(). */
void fake_dataplane_forge(enum ipc_type type, struct bytes body);
void fake_dataplane_forge_answer(enum ipc_type type, struct bytes body);
void fake_dataplane_forge_greeting(struct bytes hello);
void fake_dataplane_garble(struct bytes stream);

/* redis.c */
void fake_redis_add_entry(const struct key *stream, struct bytes json);

/* The script's next reply, with a | between its words. They must last until node_end(). */
void fake_redis_forge(enum lua_script script, struct bytes words);

/* Drops what is forged. True once control has dealt with all entries, and waits for more. */
bool fake_redis_settle(void);

/* The newest handover that control has posted, and its newest reply to a request; or "". */
const char *fake_redis_handover(void);
const char *fake_redis_reply(void);

/* sentinel.c */

/* Control asks for the master, and must learn from these bytes its address or a cause. */
void fake_sentinel_answer(struct bytes stream);
