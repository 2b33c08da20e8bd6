#include "client/c/os/nat64.h"

#include <string.h>

#include "protocol/address.h"

/* The IPv4 address follows the prefix, but steps over this byte. */
enum { RESERVED_BYTE = 8 };

const struct nat64 NAT64_WELL_KNOWN = {{0x00, 0x64, 0xff, 0x9b}, 12};

static void embed(const struct nat64 *nat64, const uint8_t ipv4[4], uint8_t ip[16])
{
	memcpy(ip, nat64->prefix, sizeof nat64->prefix);
	for (unsigned i = 0, at = nat64->prefix_bytes; i < 4; i++, at++) {
		at += at == RESERVED_BYTE;
		ip[at] = ipv4[i];
	}
}

static bool explains(const struct nat64 *nat64, const uint8_t ip[16])
{
	uint8_t first[16], second[16];
	embed(nat64, (const uint8_t[]){192, 0, 0, 170}, first);
	embed(nat64, (const uint8_t[]){192, 0, 0, 171}, second);
	return memcmp(ip, first, sizeof first) == 0 || memcmp(ip, second, sizeof second) == 0;
}

bool nat64_learn(struct nat64 *nat64, const uint8_t ip[16])
{
	static const uint8_t PREFIX_BYTES[] = {12, 8, 7, 6, 5, 4};
	/* A resolver may give the name's own IPv4 address in this form. */
	if (ip_is_ipv4(ip))
		return false;
	for (unsigned i = 0; i < sizeof PREFIX_BYTES; i++) {
		struct nat64 guess = {.prefix_bytes = PREFIX_BYTES[i]};
		memcpy(guess.prefix, ip, guess.prefix_bytes);
		if (explains(&guess, ip)) {
			*nat64 = guess;
			return true;
		}
	}
	return false;
}

tickrelay_address nat64_translate(const struct nat64 *nat64, const tickrelay_address *ipv4)
{
	tickrelay_address translated = {.port = ipv4->port};
	embed(nat64, ipv4->ip + MAPPED_IPV4_AT, translated.ip);
	return translated;
}
