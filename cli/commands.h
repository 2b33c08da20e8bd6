/* The subcommands. Each returns the exit status. */
#pragma once

#include "common/config.h"
#include "common/subcommands.h"
#include "control/base/json.h"

enum { PING_TARGETS_MAX = 256 };

command room_create, room_ticket, room_list, room_show, room_kick, room_change_state, find_player,
	show_status, run_top, run_bots, capture_room, make_key, ping_relays, replay_info,
	replay_verify, replay_export, replay_join, show_nodes, drain_node, undrain_node, run_dev;

/* `flags` may be NULL; --json is added. Exits after --help, and after a mistake. */
void invocation_parse(struct invocation *call, const struct flag *flags);

/* From --config, the default file, or else a running `tickrelay dev`. Exits if they are wrong. */
const struct config *invocation_config(const struct invocation *call);

/* Tells of a failure, with --json in a reply's shape too. Returns the exit status. */
int invocation_fail(const struct invocation *call, const char *code, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* Adds the members of the --settings object `text`, if given. Exits if it is no object. */
void invocation_add_settings(const struct invocation *call, json_t *request, const char *text);
