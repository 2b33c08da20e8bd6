/* The types of value that settings have, and how each is read. */
#pragma once

#include <stddef.h>

#include "common/error.h"
#include "protocol/address.h"

enum { CONFIG_PATH_BYTES = 1024, CONFIG_TEXT_BYTES = 256, DEVICE_NAME_BYTES = 16 };

enum device_kind {
	DEVICE_PCI,
	DEVICE_TAP,
	DEVICE_AF_PACKET,
	DEVICE_AF_XDP,
	DEVICE_SOCKET,
	DEVICE_BOND
};

enum { BOND_MEMBERS = 2 };

struct port_name {
	enum device_kind kind;
	char name[DEVICE_NAME_BYTES]; /* the full PCI address, or the interface */
};

struct device_name {
	enum device_kind kind;
	char name[DEVICE_NAME_BYTES]; /* its one port's, or "the bond" */
	unsigned port_count;          /* 0 for sockets */
	struct port_name ports[BOND_MEMBERS];
};

struct core_list {
	unsigned count;
	uint16_t cpus[CORES_MAX]; /* by queue */
};

struct interface_address {
	uint8_t ip[4];
	uint8_t prefix; /* 0 if none was written */
};

struct interface6_address {
	uint8_t ip[16];
	uint8_t prefix; /* 0 if none was written */
};

enum { REDIS_SERVERS_MAX = 8 };

struct redis_server {
	char host[CONFIG_TEXT_BYTES]; /* IPv6 without brackets; with port 0, a Unix socket's path */
	uint16_t port;
};

struct redis_url {
	struct redis_server servers[REDIS_SERVERS_MAX];
	unsigned server_count;
	bool tls;
	char user[CONFIG_TEXT_BYTES], password[2 * CONFIG_TEXT_BYTES]; /* decoded; may be empty */
	uint32_t database;
	char shown[2 * CONFIG_TEXT_BYTES]; /* without the credentials, for messages */
};

enum { LABELS_MAX = 8 };

struct label_list {
	unsigned count;
	char labels[LABELS_MAX][NAME_BYTES_MAX + 1];
};

enum { ORIGINS_MAX = 32, NETWORKS_MAX = 32, GATEWAY_THREADS_MAX = 64 };

/* Each as a browser spells it: in lower case, and without a default port. */
struct origin_list {
	unsigned count;
	char origins[ORIGINS_MAX][CONFIG_TEXT_BYTES];
};

struct network_list {
	unsigned count;
	struct ip_network {
		uint8_t ip[16]; /* IPv4 is mapped, and its prefix counts from there */
		uint8_t prefix;
	} networks[NETWORKS_MAX];
};

enum steering_choice { STEERING_CHOICE_AUTO, STEERING_CHOICE_RING };

typedef char config_name[NAME_BYTES_MAX + 1];
typedef char config_path[CONFIG_PATH_BYTES];
typedef struct label_list config_labels;
typedef uint32_t config_number;
typedef uint32_t config_format; /* `max` is the newest that this release reads */
typedef bool config_flag;
typedef bool config_offload; /* true for auto */
typedef enum steering_choice config_steering;
typedef struct device_name config_device;
typedef char config_arguments[CONFIG_TEXT_BYTES];
typedef struct core_list config_cores;
typedef struct interface_address config_interface;
typedef struct interface6_address config_interface6;
typedef uint8_t config_ipv4[4];
typedef uint8_t config_ipv6[16];
typedef struct address config_endpoint; /* port 0 if none was written */
typedef struct redis_url config_redis;
typedef struct redis_url config_sentinels;
typedef char config_host[CONFIG_TEXT_BYTES];
typedef char config_url[GATEWAY_URL_BYTES_MAX + 1];
typedef struct origin_list config_origins;
typedef struct network_list config_networks;

/* A value as written, and the range that the setting allows if it is a number. */
struct config_value {
	const char *text;
	uint32_t min, max;
};

/* config_read_TYPE fills a config_TYPE. Its error has the cause and the fix, but no name. */
typedef bool config_reader(void *field, struct config_value value, struct error *error);

config_reader config_read_name, config_read_path, config_read_number, config_read_format,
	config_read_flag, config_read_offload, config_read_steering, config_read_device,
	config_read_cores, config_read_interface, config_read_interface6, config_read_ipv4,
	config_read_ipv6, config_read_endpoint, config_read_redis, config_read_sentinels,
	config_read_host, config_read_labels, config_read_url, config_read_origins,
	config_read_networks, config_read_arguments;

bool device_has_port(const struct device_name *device, enum device_kind kind);

/* False for 0.0.0.0, ::, multicast and broadcast. */
bool ip_names_one_host(const struct address *address);

/* Takes "2" or "2-5" and a comma off the front of a list. False if it starts otherwise. */
bool core_range_take(const char **list, unsigned *first, unsigned *last);

/* `list` is in the kernel's form, as in 0,2-5. */
bool list_has_core(const char *list, unsigned core);

/* Splits "host", "host:port" or "[host]:port" in place. Leaves `port` alone if there is none. */
bool host_and_port_split(char **host, uint16_t *port, struct error *error);

/* As in "[::1]:6379". Returns `out`. */
const char *redis_server_format(const struct redis_server *server, char *out, size_t size);
