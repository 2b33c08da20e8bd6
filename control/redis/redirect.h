/* What Redis's error replies ask of a client. */
#pragma once

#include "common/config.h"

/* After all but the first, the command has done nothing and may be sent again. */
enum redirect_kind {
	REDIRECT_NONE,
	REDIRECT_MOVED,  /* to `server`, from now on */
	REDIRECT_ASK,    /* to `server`, this once */
	REDIRECT_LATER,  /* to the same server */
	REDIRECT_SET_UP, /* to the same server, which has forgotten the scripts */
};

struct redirect {
	enum redirect_kind kind;
	struct redis_server server;
};

struct redirect redirect_of(const char *error, const struct redis_server *sender);

/* What an operator can do about an error, to put after it; or "". */
const char *hint_for_reply(const char *error);

/* For an address that a server names. False if it is none. */
bool redis_server_set(struct redis_server *server, const char *host, const char *port);
