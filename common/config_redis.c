/* Redis URLs. No error quotes any part of one, since a mistyped password can land anywhere. */
#include <sodium.h>
#include <stdio.h>
#include <string.h>

#include "common/config_values.h"
#include "common/text.h"

enum { REDIS_DEFAULT_PORT = 6379, REDIS_URL_BYTES = 2048 };

static bool take_scheme(char **text, const char *scheme)
{
	if (strncasecmp(*text, scheme, strlen(scheme)) != 0)
		return false;
	*text += strlen(scheme);
	return true;
}

static bool percent_decode(char *out, size_t size, const char *text, struct error *error)
{
	for (size_t used = 0; *text; used++) {
		if (used + 1 == size)
			return fail(error, "the user or password is over %zu bytes", size - 1);
		uint8_t byte = (uint8_t)*text++;
		if (byte == '%') {
			if (strnlen(text, 2) < 2 ||
			    sodium_hex2bin(&byte, 1, text, 2, NULL, NULL, NULL) != 0 || !byte)
				return fail(error, "write a %% in the user or password as %%25");
			text += 2;
		}
		out[used] = (char)byte;
	}
	return true;
}

/* As in redis-cli, a lone word before the @ is the password. */
static bool take_credentials(struct redis_url *url, char **text, struct error *error)
{
	char *at = strrchr(*text, '@');
	if (!at)
		return true;
	*at = '\0';
	char *password = *text;
	const char *user = strchr(password, ':') ? strsep(&password, ":") : "";
	*text = at + 1;
	return percent_decode(url->user, sizeof url->user, user, error) &&
	       percent_decode(url->password, sizeof url->password, password, error);
}

static bool read_socket_path(struct redis_url *url, char *text, struct error *error)
{
	if (*text != '/' && !take_credentials(url, &text, error))
		return false;
	if (*text != '/' || strlen(text) >= sizeof url->socket_path)
		return fail(error, "expected unix:///path/to/socket, of at most %zu bytes",
			    sizeof url->socket_path - 1);
	snprintf(url->socket_path, sizeof url->socket_path, "%s", text);
	snprintf(url->shown, sizeof url->shown, "unix://%s", url->socket_path);
	return true;
}

static bool read_server(struct redis_url *url, char *text, struct error *error)
{
	if (!take_credentials(url, &text, error))
		return false;
	char *host = strsep(&text, "/");
	if (text && *text && !text_to_number(&url->database, text, 0, INT32_MAX, error))
		return fail(error, "only a database's number may follow the host, as in /0");
	if (!host_and_port_split(&host, &url->port, error))
		return fail(error, "the port is not a number within 1..65535");
	if (!*host || strlen(host) >= sizeof url->host || strpbrk(host, " \t[]?#,"))
		return fail(error, "expected one host, as in redis://127.0.0.1:6379");
	snprintf(url->host, sizeof url->host, "%s", host);
	bool ipv6 = strchr(host, ':');
	snprintf(url->shown, sizeof url->shown, "%s://%s%s%s:%u", url->tls ? "rediss" : "redis",
		 ipv6 ? "[" : "", url->host, ipv6 ? "]" : "", url->port);
	return true;
}

bool config_read_redis(void *field, struct config_value value, struct error *error)
{
	char copy[REDIS_URL_BYTES], *text = copy;
	if (snprintf(copy, sizeof copy, "%s", value.text) >= (int)sizeof copy)
		return fail(error, "too long; use at most %zu bytes", sizeof copy - 1);
	struct redis_url *url = field;
	*url = (struct redis_url){.port = REDIS_DEFAULT_PORT};
	if (take_scheme(&text, "unix://"))
		return read_socket_path(url, text, error);
	url->tls = take_scheme(&text, "rediss://");
	if (url->tls || take_scheme(&text, "redis://"))
		return read_server(url, text, error);
	return fail(error, "must start with redis://, rediss:// or unix://");
}
