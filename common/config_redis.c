/* Redis URLs. No error quotes any part of one, since a mistyped password can land anywhere. */
#include <sodium.h>
#include <string.h>
#include <sys/un.h>

#include "common/config_table.h"
#include "common/text.h"

enum { REDIS_DEFAULT_PORT = 6379, SENTINEL_DEFAULT_PORT = 26379, REDIS_URL_BYTES = 2048 };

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

const char *redis_server_format(const struct redis_server *server, char *out, size_t size)
{
	if (!server->port)
		snprintf(out, size, "%s", server->host);
	else if (strchr(server->host, ':'))
		snprintf(out, size, "[%s]:%u", server->host, server->port);
	else
		snprintf(out, size, "%s:%u", server->host, server->port);
	return out;
}

static void add_server(struct redis_url *url, const char *host, uint16_t port)
{
	struct redis_server *server = &url->servers[url->server_count++];
	size_t used = strlen(url->shown);

	snprintf(server->host, sizeof server->host, "%s", host);
	server->port = port;
	if (url->server_count > 1 && used + 1 < sizeof url->shown)
		url->shown[used++] = ',';
	redis_server_format(server, url->shown + used, sizeof url->shown - used);
}

static bool read_socket_path(struct redis_url *url, char *text, struct error *error)
{
	size_t max = sizeof((struct sockaddr_un){0}).sun_path - 1;
	if (*text != '/' && !take_credentials(url, &text, error))
		return false;
	if (*text != '/' || strlen(text) > max)
		return fail(error, "expected unix:///path/to/socket, of at most %zu bytes", max);
	add_server(url, text, 0);
	return true;
}

static bool is_host(const char *text)
{
	return *text && strlen(text) < sizeof(config_host) && !strpbrk(text, " \t[]?#,/@");
}

static bool read_servers(struct redis_url *url, char *text, uint16_t usual_port,
			 struct error *error)
{
	if (!take_credentials(url, &text, error))
		return false;
	char *hosts = strsep(&text, "/");
	if (text && *text && !text_to_number(&url->database, text, 0, INT32_MAX, error))
		return fail(error, "only a database's number may follow the host, as in /0");
	while (hosts) {
		char *host = text_trim(strsep(&hosts, ","));
		uint16_t port = usual_port;
		if (!host_and_port_split(&host, &port, error))
			return fail(error, "the port is not a number within 1..65535");
		if (!is_host(host))
			return fail(error, "expected a host, as in redis://127.0.0.1:%u",
				    usual_port);
		if (url->server_count == REDIS_SERVERS_MAX)
			return fail(error, "too many hosts; name at most %d", REDIS_SERVERS_MAX);
		add_server(url, host, port);
	}
	return true;
}

static bool read_url(struct redis_url *url, const char *written, uint16_t usual_port,
		     struct error *error)
{
	char copy[REDIS_URL_BYTES], *text = copy;
	if (snprintf(copy, sizeof copy, "%s", written) >= (int)sizeof copy)
		return fail(error, "too long; use at most %zu bytes", sizeof copy - 1);
	if (take_scheme(&text, "unix://")) {
		*url = (struct redis_url){.shown = "unix://"};
		return read_socket_path(url, text, error);
	}
	if (take_scheme(&text, "rediss://"))
		*url = (struct redis_url){.shown = "rediss://", .tls = true};
	else if (take_scheme(&text, "redis://"))
		*url = (struct redis_url){.shown = "redis://"};
	else
		return fail(error, "must start with redis://, rediss:// or unix://");
	return read_servers(url, text, usual_port, error);
}

bool config_read_redis(void *field, struct config_value value, struct error *error)
{
	return read_url(field, value.text, REDIS_DEFAULT_PORT, error);
}

bool config_read_sentinels(void *field, struct config_value value, struct error *error)
{
	struct redis_url *url = field;
	return read_url(url, value.text, SENTINEL_DEFAULT_PORT, error) &&
	       (!url->database || fail(error, "a Sentinel has no databases; name it in url"));
}

bool config_read_host(void *field, struct config_value value, struct error *error)
{
	if (!is_host(value.text))
		return fail(error, "expected one host name or address, as in redis.example.com");
	snprintf(field, sizeof(config_host), "%s", value.text);
	return true;
}

bool config_check_redis(const struct config *config, struct error *error)
{
	static const enum config_key FOR_TLS[] = {CONFIG_redis_tls_ca_file, CONFIG_redis_tls_name,
						  CONFIG_redis_tls_cert_file,
						  CONFIG_redis_tls_key_file};
	const struct redis_url *url = &config->redis.url;

	for (size_t i = 0; i < sizeof FOR_TLS / sizeof *FOR_TLS; i++)
		if (config->lines[FOR_TLS[i]] && !url->tls && !config->redis.sentinels.tls)
			return config_fail(config, FOR_TLS[i], error,
					   "has no effect without TLS; start url with rediss://");
	if (config->lines[CONFIG_redis_tls_key_file] && !config->lines[CONFIG_redis_tls_cert_file])
		return config_fail(config, CONFIG_redis_tls_key_file, error,
				   "needs its certificate; set tls_cert_file");
	bool names_master =
		config->lines[CONFIG_redis_url] && url->server_count == 1 && url->servers[0].port;
	if (config->lines[CONFIG_redis_sentinels] && !names_master)
		return config_fail(config, CONFIG_redis_sentinels, error,
				   "needs the master's name; write url = redis://NAME");
	return true;
}
