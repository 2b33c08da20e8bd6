/* The settings file. One table yields the struct, the defaults, the checks and the help. */
#pragma once

#include <stdio.h>

#include "common/config_values.h"

enum { REPLAY_WRITERS_MAX = 64 };

/* What `device = socket` asks the kernel for, each way: a tick's worth of a busy core's datagrams.
 */
enum { SOCKET_BUFFER_BYTES = 16 * 1024 * 1024 };

#define CONFIG_DEFAULT_PATH "/etc/tickrelay/tickrelay.conf"

/* section, key, type, min..max, default, help */
/* clang-format off */
#define CONFIG_NODE(X) \
	X(node, format, format, 1, 1, "1", "The version of this file's format") \
	X(node, name, name, 0, 0, NULL, "This node's name in the fleet (default: the host's name)") \
	X(node, run_dir, path, 0, 0, "/run/tickrelay", "Where control and the dataplane meet") \
	X(node, data_dir, path, 0, 0, "/var/lib/tickrelay", "Where replays are kept") \
	X(node, secret_file, path, 0, 0, "/etc/tickrelay/fleet.key", \
	  "The fleet's keys, the same on every node") \
	X(node, region, name, 0, 0, NULL, "Where this node is, for requests that ask for a region") \
	X(node, labels, labels, 0, 0, NULL, "What requests may ask of a node, such as ssd, tier=gold") \
	X(node, peer_listen, endpoint, 0, 0, NULL, \
	  "Where other nodes fetch history (default: the address that reaches Redis, on any port)") \
	X(node, lost_after_s, number, 1, 600, "10", \
	  "How long a dead dataplane's rooms may be taken over before they are reported lost")

#define CONFIG_DATAPLANE(X) \
	X(dataplane, device, device, 0, 0, NULL, \
	  "A PCI address, tap:NAME, af_packet:IFACE, af_xdp:IFACE, bond:A,B or socket") \
	X(dataplane, cores, cores, 0, 0, NULL, \
	  "One poll core per queue, such as 2-5 or 2,4 (default: the last core)") \
	X(dataplane, address, interface, 0, 0, NULL, \
	  "The relay's IPv4 address and prefix, such as 203.0.113.10/24") \
	X(dataplane, gateway, ipv4, 0, 0, NULL, "The router for IPv4 players on other networks") \
	X(dataplane, address6, interface6, 0, 0, NULL, \
	  "The relay's IPv6 address and prefix, such as 2001:db8::10/64") \
	X(dataplane, gateway6, ipv6, 0, 0, NULL, "The router for IPv6 players on other networks") \
	X(dataplane, vlan, number, 1, 4094, NULL, "The 802.1Q tag of the relay's network") \
	X(dataplane, dscp, number, 0, 63, "0", "The DiffServ code point of sent datagrams") \
	X(dataplane, public_address, endpoint, 0, 0, NULL, \
	  "What tickets name instead, behind NAT; a port is optional") \
	X(dataplane, udp_port, number, 1, 65535, "7700", "The first core's port; core i adds i") \
	X(dataplane, hugepages, flag, 0, 0, "yes", "Use hugepages, and touch all memory at the start") \
	X(dataplane, idle_sleep, flag, 0, 0, "no", "Sleep while idle, for shared machines") \
	X(dataplane, max_rooms, number, 1, 1 << 20, "4096", "Rooms on the whole node") \
	X(dataplane, max_players, number, 1, CONNECTIONS_MAX, "65536", \
	  "Seats on the whole node, spare ones included") \
	X(dataplane, history_mb, number, 1, 1 << 22, "2048", "Memory for the logs, snapshots and entities of all rooms") \
	X(dataplane, copy_below, number, 0, DATAGRAM_BYTES_MAX, "0", \
	  "Bodies of fewer bytes are copied rather than shared") \
	X(dataplane, steering, steering, 0, 0, "auto", \
	  "auto: steer in the NIC where it can; ring: always between cores") \
	X(dataplane, checksum_offload, offload, 0, 0, "auto", \
	  "auto: where the device offers it; no: always in software") \
	X(dataplane, rx_descriptors, number, 64, 32768, "4096", \
	  "Size of each receive queue, or the nearest that the driver takes") \
	X(dataplane, tx_descriptors, number, 64, 32768, "4096", "The same for each transmit queue") \
	X(dataplane, link_mbps, number, 10, 400000, NULL, \
	  "A fixed link speed, for a switch that does not negotiate one") \
	X(dataplane, driver_arguments, arguments, 0, 0, NULL, \
	  "For DPDK's driver, such as rxq_cqe_comp_en=0,txq_inline_max=256")

#define CONFIG_REDIS(X) \
	X(redis, url, redis, 0, 0, "redis://127.0.0.1:6379", \
	  "redis://user:password@host:port, rediss://... or unix:///path") \
	X(redis, sentinels, sentinels, 0, 0, NULL, \
	  "redis://host:port,host:port; the host in url is then the master's name") \
	X(redis, tls_ca_file, path, 0, 0, NULL, \
	  "The authorities that rediss:// trusts (default: the system's)") \
	X(redis, tls_name, host, 0, 0, NULL, \
	  "The name that certificates must bear (default: each server's host)") \
	X(redis, tls_cert_file, path, 0, 0, NULL, "A certificate for servers that ask for one") \
	X(redis, tls_key_file, path, 0, 0, NULL, "Its private key (default: in tls_cert_file)") \
	X(redis, fleet, name, 0, 0, "tickrelay", "The hash tag that all of the fleet's keys share")

#define CONFIG_STATUS(X) \
	X(status, listen, endpoint, 0, 0, "127.0.0.1:8780", "Where control answers HTTP") \
	X(status, token_file, path, 0, 0, NULL, "A file with the bearer token that HTTP asks for")

#define CONFIG_REPLAYS(X) \
	X(replays, enabled, flag, 0, 0, "yes", "Write matches to replay files") \
	X(replays, writers, number, 1, REPLAY_WRITERS_MAX, "4", "Threads that write replays and history") \
	X(replays, max_mb, number, 0, UINT32_MAX, "10240", \
	  "The oldest replays are deleted beyond this; 0: no limit") \
	X(replays, max_age_days, number, 0, 36500, "0", "Older replays are deleted; 0: no limit")

#define CONFIG_GATEWAY(X) \
	X(gateway, public_url, url, 0, 0, NULL, \
	  "Where clients reach this node's gateway, for tickets: wss://relay-1.example.com") \
	X(gateway, bind, endpoint, 0, 0, "[::]:7780", \
	  "Where the gateway takes TCP and UDP; [::] is every address, IPv4 too") \
	X(gateway, cert_file, path, 0, 0, NULL, "The certificate and its chain, which turn TLS on") \
	X(gateway, key_file, path, 0, 0, NULL, "Its private key (default: in cert_file)") \
	X(gateway, origins, origins, 0, 0, NULL, \
	  "The sites that may connect: https://game.example, https://*.game.example (default: any)") \
	X(gateway, max_connections, number, 1, 500000, "16384", "Connections in all") \
	X(gateway, max_per_address, number, 0, 500000, "4096", \
	  "Connections from one IPv4 address or IPv6 /64; 0: no limit") \
	X(gateway, datagrams_per_s, number, 10, 1000000, "2000", "What one connection may send") \
	X(gateway, buffer_kb, number, 4, 4096, "64", "Each connection's TCP buffer, each way") \
	X(gateway, handshake_s, number, 1, 60, "10", "How long TLS and the upgrade may take") \
	X(gateway, idle_s, number, 1, 3600, "90", "How long a connection may send no datagram") \
	X(gateway, status_listen, endpoint, 0, 0, "127.0.0.1:8781", \
	  "Where the gateway answers /status, /metrics and /healthz") \
	X(gateway, threads, number, 0, GATEWAY_THREADS_MAX, "0", \
	  "Threads that forward; 0: one for each CPU that it may use") \
	X(gateway, webtransport, flag, 0, 0, "yes", "Serve WebTransport, on the UDP port of `bind`") \
	X(gateway, state_dir, path, 0, 0, "/var/lib/tickrelay-gateway", \
	  "Where it keeps the key of its own certificates, if there is no cert_file") \
	X(gateway, trusted_proxies, networks, 0, 0, NULL, \
	  "Peers that may say who their client is: 10.0.0.0/8, ::1") \
	X(gateway, proxy_protocol, flag, 0, 0, "no", \
	  "They say it in a PROXY header, and not in X-Forwarded-For")

#define CONFIG_SETTINGS(X) \
	CONFIG_NODE(X) CONFIG_DATAPLANE(X) CONFIG_REDIS(X) CONFIG_STATUS(X) CONFIG_REPLAYS(X) \
	CONFIG_GATEWAY(X)

#define AS_INDEX(section, key, ...) CONFIG_##section##_##key,
enum config_key { CONFIG_SETTINGS(AS_INDEX) CONFIG_KEY_COUNT };
#undef AS_INDEX

struct config {
#define AS_FIELD(section, key, type, ...) config_##type key;
	struct { CONFIG_NODE(AS_FIELD) } node;
	struct { CONFIG_DATAPLANE(AS_FIELD) } dataplane;
	struct { CONFIG_REDIS(AS_FIELD) } redis;
	struct { CONFIG_STATUS(AS_FIELD) } status;
	struct { CONFIG_REPLAYS(AS_FIELD) } replays;
	struct { CONFIG_GATEWAY(AS_FIELD) } gateway;
#undef AS_FIELD
	const char *path;
	unsigned lines[CONFIG_KEY_COUNT]; /* where each was set; 0 if it was not */
};
/* clang-format on */

/* Every program checks each value. Only the dataplane needs a device, and cores that exist. */
enum config_use { CONFIG_FOR_CLI, CONFIG_FOR_CONTROL, CONFIG_FOR_DATAPLANE, CONFIG_FOR_GATEWAY };

/*
 * `path` must outlive the config. NULL means CONFIG_DEFAULT_PATH, which the CLI can do without.
 * Relative paths in the file count from the file's folder.
 */
bool config_load(struct config *config, const char *path, enum config_use use, struct error *error);

/* Whether CONFIG_DEFAULT_PATH exists, or may. */
bool config_is_installed(void);

/* Like fail(), with "FILE:LINE: KEY: " in front. A key is spelt as in CONFIG_dataplane_device. */
bool config_fail(const struct config *config, enum config_key key, struct error *error,
		 const char *format, ...) __attribute__((format(printf, 4, 5)));

/* Where players reach the first core, IPv4 first. public_address stands in for its own family's. */
struct node_addresses config_public_addresses(const struct config *config);

/* The first of those; its port is 0 if there is none. */
struct address config_public_address(const struct config *config);

/* Whether the dataplane touches all of its memory at the start. */
bool config_prefaults(const struct config *config);

void config_print_help(FILE *out);
