#include "common/config_values.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/text.h"

#define NAME_CHARACTERS LETTERS_AND_DIGITS "._-"

static bool is_plain_name(const char *text, size_t max)
{
	return *text && !text[strspn(text, NAME_CHARACTERS)] && strlen(text) <= max;
}

bool config_read_name(void *field, struct config_value value, struct error *error)
{
	if (!is_plain_name(value.text, NAME_BYTES_MAX))
		return fail(error,
			    "\"%.80s\" is not a name; use 1 to %d ASCII letters, digits, dots, "
			    "dashes and underscores",
			    value.text, NAME_BYTES_MAX);
	snprintf(field, sizeof(config_name), "%s", value.text);
	return true;
}

bool config_read_labels(void *field, struct config_value value, struct error *error)
{
	static const char SEPARATORS[] = ", \t";
	config_labels *list = field;
	size_t size;

	list->count = 0;
	for (const char *at = value.text; *(at += strspn(at, SEPARATORS)); at += size) {
		size = strcspn(at, SEPARATORS);
		if (size > NAME_BYTES_MAX || strspn(at, NAME_CHARACTERS "=") < size)
			return fail(error,
				    "\"%.*s\" is not a label; use 1 to %d ASCII letters, digits, "
				    "dots, dashes, underscores and equals signs",
				    size < 80 ? (int)size : 80, at, NAME_BYTES_MAX);
		if (list->count == LABELS_MAX)
			return fail(error, "more than %d labels; remove some", LABELS_MAX);
		snprintf(list->labels[list->count++], sizeof *list->labels, "%.*s", (int)size, at);
	}
	return true;
}

bool config_read_path(void *field, struct config_value value, struct error *error)
{
	if (value.text[0] == '~')
		return fail(error, "only a shell knows what ~ is; write the path in full");
	if (strlen(value.text) >= sizeof(config_path))
		return fail(error, "too long; use at most %zu bytes", sizeof(config_path) - 1);
	snprintf(field, sizeof(config_path), "%s", value.text);
	return true;
}

bool config_read_number(void *field, struct config_value value, struct error *error)
{
	return text_to_number(field, value.text, value.min, value.max, error);
}

bool config_read_format(void *field, struct config_value value, struct error *error)
{
	config_format *format = field;
	return text_to_number(format, value.text, value.min, UINT32_MAX, error) &&
	       (*format <= value.max ||
		fail(error, "%u is from a later release, and this one reads %u; upgrade tickrelay",
		     *format, value.max));
}

static bool read_yes_or_no(bool *flag, const char *text)
{
	static const char *const WORDS[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};
	for (size_t i = 0; i < sizeof WORDS / sizeof *WORDS; i++)
		if (strcasecmp(text, WORDS[i]) == 0) {
			*flag = i % 2;
			return true;
		}
	return false;
}

bool config_read_flag(void *field, struct config_value value, struct error *error)
{
	return read_yes_or_no(field, value.text) ||
	       fail(error, "\"%.64s\" is neither yes nor no", value.text);
}

bool config_read_offload(void *field, struct config_value value, struct error *error)
{
	config_offload *offload = field;
	*offload = strcasecmp(value.text, "auto") == 0;
	return *offload || (read_yes_or_no(offload, value.text) && !*offload) ||
	       fail(error, "\"%.64s\" is neither auto nor no", value.text);
}

bool config_read_steering(void *field, struct config_value value, struct error *error)
{
	bool ring = strcasecmp(value.text, "ring") == 0;
	*(config_steering *)field = ring ? STEERING_CHOICE_RING : STEERING_CHOICE_AUTO;
	return ring || strcasecmp(value.text, "auto") == 0 ||
	       fail(error, "\"%.64s\" is neither auto nor ring", value.text);
}

bool config_read_arguments(void *field, struct config_value value, struct error *error)
{
	size_t size = strlen(value.text);
	if (size >= sizeof(config_arguments))
		return fail(error, "too long; use at most %zu bytes", sizeof(config_arguments) - 1);
	if (strspn(value.text, NAME_CHARACTERS "=,:/[]") < size || !strchr(value.text, '='))
		return fail(error, "\"%.80s\" is not a list such as a=1,b=2; leave out any spaces",
			    value.text);
	memcpy(field, value.text, size + 1);
	return true;
}

#define HEX "[[:xdigit:]]"
#define PCI_SLOT HEX HEX ":" HEX HEX ".[0-7]"

/* lspci leaves out a domain of 0. */
static bool read_pci_address(struct port_name *port, const char *text)
{
	bool bare = fnmatch(PCI_SLOT, text, 0) == 0;
	if (!bare && fnmatch(HEX HEX HEX HEX ":" PCI_SLOT, text, 0) != 0)
		return false;
	port->kind = DEVICE_PCI;
	snprintf(port->name, sizeof port->name, "%s%s", bare ? "0000:" : "", text);
	for (char *at = port->name; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	return true;
}

static bool read_port(struct port_name *port, const char *text, struct error *error)
{
	static const char *const PREFIXES[] = {
		[DEVICE_TAP] = "tap:",
		[DEVICE_AF_PACKET] = "af_packet:",
		[DEVICE_AF_XDP] = "af_xdp:",
	};
	if (read_pci_address(port, text))
		return true;
	for (enum device_kind kind = DEVICE_TAP; kind <= DEVICE_AF_XDP; kind++) {
		if (strncasecmp(text, PREFIXES[kind], strlen(PREFIXES[kind])) != 0)
			continue;
		const char *interface = text + strlen(PREFIXES[kind]);
		port->kind = kind;
		snprintf(port->name, sizeof port->name, "%s", interface);
		return is_plain_name(interface, sizeof port->name - 1) ||
		       fail(error,
			    "\"%.64s\" is not an interface's name; use 1 to %zu letters, digits, "
			    "dots, dashes and underscores",
			    interface, sizeof port->name - 1);
	}
	return fail(error,
		    "\"%.64s\" is not a device; use a PCI address such as 0000:3b:00.0, tap:NAME, "
		    "af_packet:IFACE, af_xdp:IFACE, bond:A,B of two such ports, or socket",
		    text);
}

static bool read_bond(struct device_name *device, const char *members, struct error *error)
{
	*device = (struct device_name){DEVICE_BOND, "the bond", .port_count = BOND_MEMBERS};
	char first[CONFIG_TEXT_BYTES];
	snprintf(first, sizeof first, "%s", members);
	char *second = strchr(first, ',');
	if (!second || strchr(second + 1, ','))
		return fail(error,
			    "a bond has two ports; write it as bond:0000:3b:00.0,0000:3b:00.1");
	*second++ = '\0';
	struct port_name *ports = device->ports;
	if (!read_port(&ports[0], text_trim(first), error) ||
	    !read_port(&ports[1], text_trim(second), error))
		return false;
	return strcmp(ports[0].name, ports[1].name) != 0 ||
	       fail(error, "%s is in the bond twice; name two different ports", ports[0].name);
}

bool config_read_device(void *field, struct config_value value, struct error *error)
{
	static const char BOND[] = "bond:";
	struct device_name *device = field;
	*device = (struct device_name){.kind = DEVICE_SOCKET};
	if (strcasecmp(value.text, "socket") == 0)
		return true;
	if (strncasecmp(value.text, BOND, strlen(BOND)) == 0)
		return read_bond(device, value.text + strlen(BOND), error);
	if (!read_port(&device->ports[device->port_count++], value.text, error))
		return false;
	device->kind = device->ports[0].kind;
	memcpy(device->name, device->ports[0].name, sizeof device->name);
	return true;
}

bool device_has_port(const struct device_name *device, enum device_kind kind)
{
	for (unsigned i = 0; i < device->port_count; i++)
		if (device->ports[i].kind == kind)
			return true;
	return false;
}

static bool take_core(const char **list, unsigned *core)
{
	*list += strspn(*list, " \t");
	if (!isdigit((unsigned char)**list))
		return false;
	char *end;
	unsigned long number = strtoul(*list, &end, 10);
	*core = (unsigned)number;
	*list = end + strspn(end, " \t");
	return number <= UINT16_MAX;
}

bool core_range_take(const char **list, unsigned *first, unsigned *last)
{
	if (!take_core(list, first))
		return false;
	*last = *first;
	if (**list == '-') {
		++*list;
		if (!take_core(list, last))
			return false;
	}
	*list += **list == ',';
	return *first <= *last;
}

bool list_has_core(const char *list, unsigned core)
{
	for (unsigned first, last; core_range_take(&list, &first, &last);)
		if (first <= core && core <= last)
			return true;
	return false;
}

static bool add_core(struct core_list *cores, unsigned core, struct error *error)
{
	for (unsigned i = 0; i < cores->count; i++)
		if (cores->cpus[i] == core)
			return fail(error, "core %u is listed twice; each queue needs its own",
				    core);
	if (cores->count == CORES_MAX)
		return fail(error, "too many; list at most %d cores", CORES_MAX);
	cores->cpus[cores->count++] = (uint16_t)core;
	return true;
}

bool config_read_cores(void *field, struct config_value value, struct error *error)
{
	for (const char *list = value.text; *list;) {
		unsigned first, last;
		if (!core_range_take(&list, &first, &last))
			return fail(error,
				    "\"%.64s\" is not a list of cores; write it as 2-5 or 2,4",
				    value.text);
		for (unsigned core = first; core <= last; core++)
			if (!add_core(field, core, error))
				return false;
	}
	return true;
}

bool config_read_ipv4(void *field, struct config_value value, struct error *error)
{
	return inet_pton(AF_INET, value.text, field) == 1 ||
	       fail(error, "\"%.64s\" is not an IPv4 address; write it as 203.0.113.10",
		    value.text);
}

bool config_read_ipv6(void *field, struct config_value value, struct error *error)
{
	struct address address;
	if (inet_pton(AF_INET6, value.text, address.ip) != 1 || address_is_ipv4(&address))
		return fail(error, "\"%.64s\" is not an IPv6 address; write it as 2001:db8::10",
			    value.text);
	memcpy(field, address.ip, sizeof address.ip);
	return true;
}

static bool read_with_prefix(config_reader *read, uint8_t *ip, uint8_t *prefix, uint32_t bits,
			     const char *text, struct error *error)
{
	char before_slash[CONFIG_TEXT_BYTES];
	const char *slash = strchrnul(text, '/');
	snprintf(before_slash, sizeof before_slash, "%.*s", (int)(slash - text), text);
	if (!read(ip, (struct config_value){.text = before_slash}, error))
		return false;
	uint32_t number = 0;
	if (*slash && !text_to_number(&number, slash + 1, 1, bits, error))
		return fail(error, "the prefix %s", error->text);
	*prefix = (uint8_t)number;
	return true;
}

bool config_read_interface(void *field, struct config_value value, struct error *error)
{
	struct interface_address *address = field;
	return read_with_prefix(config_read_ipv4, address->ip, &address->prefix, 32, value.text,
				error);
}

bool config_read_interface6(void *field, struct config_value value, struct error *error)
{
	struct interface6_address *address = field;
	return read_with_prefix(config_read_ipv6, address->ip, &address->prefix, 128, value.text,
				error);
}

bool ip_names_one_host(const struct address *address)
{
	static const uint8_t ANY[sizeof address->ip];
	if (address_is_ipv4(address))
		return address->ip[12] != 0 && address->ip[12] < 224;
	return address->ip[0] != 0xff && memcmp(address->ip, ANY, sizeof ANY) != 0;
}

bool host_and_port_split(char **host, uint16_t *port, struct error *error)
{
	char *colon = strrchr(*host, ':');
	char *bracket = **host == '[' ? strchr(*host, ']') : NULL;
	if (bracket && (!bracket[1] || bracket + 1 == colon)) {
		colon = bracket[1] ? colon : NULL;
		*bracket = '\0';
		++*host;
	} else if (colon != strchr(*host, ':')) {
		colon = NULL; /* a bare IPv6 address */
	}
	if (!colon)
		return true;
	*colon = '\0';
	uint32_t number;
	if (!text_to_number(&number, colon + 1, 1, UINT16_MAX, error))
		return fail(error, "the port %s", error->text);
	*port = (uint16_t)number;
	return true;
}

bool config_read_endpoint(void *field, struct config_value value, struct error *error)
{
	char copy[CONFIG_TEXT_BYTES], *host = copy;
	snprintf(copy, sizeof copy, "%s", value.text);
	struct address address = {0};
	if (!host_and_port_split(&host, &address.port, error))
		return false;
	uint8_t ipv4[4];
	if (inet_pton(AF_INET, strcasecmp(host, "localhost") ? host : "127.0.0.1", ipv4) == 1)
		address = address_from_ipv4(ipv4, address.port);
	else if (inet_pton(AF_INET6, host, address.ip) != 1)
		return fail(error,
			    "\"%.64s\" is not an IP address; write it as 203.0.113.10:7700 or "
			    "[2001:db8::1]:7700",
			    value.text);
	*(config_endpoint *)field = address;
	return true;
}
