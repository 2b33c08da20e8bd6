#include "control/redis/redirect.h"

#include <string.h>

#include "common/text.h"
#include "control/base/memory.h"

static const struct {
	const char *code;
	enum redirect_kind kind;
} REDIRECTS[] = {
	{"MOVED ", REDIRECT_MOVED},     {"ASK ", REDIRECT_ASK},
	{"TRYAGAIN ", REDIRECT_LATER},  {"UNBLOCKED ", REDIRECT_LATER},
	{"NOSCRIPT ", REDIRECT_SET_UP},
};

/* Looked for anywhere in the text, since a script wraps the errors of its commands. */
static const struct {
	const char *sign, *hint;
} HINTS[] = {
	{"NOAUTH", " (put the user and password in [redis])"},
	{"NOPERM", " (give the user the rights that docs/operate/redis.md lists)"},
	{"user executing the script",
	 " (give the user the rights that docs/operate/redis.md lists)"},
	{"READONLY", " (name the master in url, or set sentinels)"},
	{"TRYAGAIN", " (let the move of the fleet's slot finish, or run redis-cli --cluster fix)"},
	{"unknown command", " (url must name Redis 6.2 or later; a Sentinel goes in sentinels)"},
};

bool redis_server_set(struct redis_server *server, const char *host, const char *port)
{
	struct error unused;
	uint32_t number;
	if (!*host || strlen(host) >= sizeof server->host ||
	    !text_to_number(&number, port, 1, UINT16_MAX, &unused))
		return false;
	format_into(server->host, sizeof server->host, "%s", host);
	server->port = (uint16_t)number;
	return true;
}

/* As in "MOVED 3999 ::1:6381". No host means the sender's. */
static bool read_target(struct redis_server *target, const char *error,
			const struct redis_server *sender)
{
	char host[2 * CONFIG_TEXT_BYTES];
	format_into(host, sizeof host, "%s", strrchr(error, ' ') + 1);
	char *colon = strrchr(host, ':');
	if (!colon)
		return false;
	*colon = '\0';
	return redis_server_set(target, *host ? host : sender->host, colon + 1);
}

struct redirect redirect_of(const char *error, const struct redis_server *sender)
{
	struct redirect redirect = {REDIRECT_NONE, *sender};
	for (size_t i = 0; i < COUNT_OF(REDIRECTS); i++)
		if (text_starts_with(error, REDIRECTS[i].code))
			redirect.kind = REDIRECTS[i].kind;
	bool elsewhere = redirect.kind == REDIRECT_MOVED || redirect.kind == REDIRECT_ASK;
	if (elsewhere && !read_target(&redirect.server, error, sender))
		redirect.kind = REDIRECT_NONE;
	return redirect;
}

const char *hint_for_reply(const char *error)
{
	for (size_t i = 0; i < COUNT_OF(HINTS); i++)
		if (strstr(error, HINTS[i].sign))
			return HINTS[i].hint;
	return "";
}
