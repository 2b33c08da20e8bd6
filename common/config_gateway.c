/* The values of [gateway] that are URLs and lists. */
#include <arpa/inet.h>
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "common/config_values.h"
#include "common/text.h"

#define HOST_CHARACTERS LETTERS_AND_DIGITS ".-_:[]"

static const char SEPARATORS[] = ", \t";

static const char *after(const char *text, const char *start)
{
	return text_starts_with(text, start) ? text + strlen(start) : NULL;
}

/* Browsers refuse a fragment. */
static bool is_path(const char *text)
{
	for (const char *at = text; *at; at++)
		if (!isgraph((unsigned char)*at) || *at == '#')
			return false;
	return !*text || *text == '/' || *text == '?';
}

bool config_read_url(void *field, struct config_value value, struct error *error)
{
	const char *host = after(value.text, "wss://") ?: after(value.text, "ws://");
	size_t host_size = host ? strspn(host, HOST_CHARACTERS) : 0;
	if (!host_size || !is_path(host + host_size))
		return fail(error,
			    "\"%.80s\" is not a WebSocket's URL; write it as in "
			    "wss://relay-1.example.com:7780",
			    value.text);
	if (strlen(value.text) >= sizeof(config_url))
		return fail(error, "too long; use at most %zu bytes", sizeof(config_url) - 1);
	snprintf(field, sizeof(config_url), "%s", value.text);
	return true;
}

static void cut_ending(char *text, const char *ending)
{
	size_t size = strlen(text);
	if (size >= strlen(ending) && strcmp(text + size - strlen(ending), ending) == 0)
		text[size - strlen(ending)] = '\0';
}

static void spell_as_browsers_do(char *origin)
{
	for (char *at = origin; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	cut_ending(origin, "/");
	if (after(origin, "https://"))
		cut_ending(origin, ":443");
	else if (after(origin, "http://"))
		cut_ending(origin, ":80");
}

/* A page from a file, or in a sandboxed frame, has the origin "null". */
static bool is_origin(const char *text)
{
	const char *host = after(text + strspn(text, "abcdefghijklmnopqrstuvwxyz+-."), "://");
	if (!host || text[0] == ':')
		return strcmp(text, "null") == 0;
	host = after(host, "*.") ?: host;
	return *host && !host[strspn(host, HOST_CHARACTERS)];
}

bool config_read_origins(void *field, struct config_value value, struct error *error)
{
	config_origins *list = field;
	size_t size;

	list->count = 0;
	for (const char *at = value.text; *(at += strspn(at, SEPARATORS)); at += size) {
		if (list->count == ORIGINS_MAX)
			return fail(error, "more than %d origins; cover some with a *",
				    ORIGINS_MAX);
		char *origin = list->origins[list->count++];
		size = strcspn(at, SEPARATORS);
		snprintf(origin, sizeof *list->origins, "%.*s", (int)size, at);
		spell_as_browsers_do(origin);
		if (size >= sizeof *list->origins || !is_origin(origin))
			return fail(
				error,
				"\"%.80s\" is not an origin; write it as in https://game.example "
				"or https://*.game.example, without a path",
				origin);
	}
	return list->count || fail(error, "names no origin; give one, or remove the line");
}

static bool read_network(struct ip_network *network, char *text, struct error *error)
{
	char *ip = strsep(&text, "/");
	uint8_t ipv4[4];
	uint32_t bits = 8 * sizeof network->ip, prefix;
	if (inet_pton(AF_INET, ip, ipv4) == 1) {
		memcpy(network->ip, address_from_ipv4(ipv4, 0).ip, sizeof network->ip);
		bits = 8 * sizeof ipv4;
	} else if (inet_pton(AF_INET6, ip, network->ip) != 1) {
		return fail(error,
			    "\"%.64s\" is not an IP address; write it as in 10.0.0.0/8 or ::1", ip);
	}
	prefix = bits;
	if (text && !text_to_number(&prefix, text, 1, bits, error))
		return fail(error, "the prefix %s", error->text);
	network->prefix = (uint8_t)(8 * sizeof network->ip - bits + prefix);
	return true;
}

bool config_read_networks(void *field, struct config_value value, struct error *error)
{
	config_networks *list = field;
	size_t size;

	list->count = 0;
	for (const char *at = value.text; *(at += strspn(at, SEPARATORS)); at += size) {
		char one[CONFIG_TEXT_BYTES];
		if (list->count == NETWORKS_MAX)
			return fail(error, "more than %d networks; use shorter prefixes",
				    NETWORKS_MAX);
		size = strcspn(at, SEPARATORS);
		snprintf(one, sizeof one, "%.*s", (int)size, at);
		if (!read_network(&list->networks[list->count++], one, error))
			return false;
	}
	return list->count || fail(error, "names no network; give one, or remove the line");
}
