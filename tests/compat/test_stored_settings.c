/* The settings and the key file of release 0.1 mean what they meant. */
#include "common/config.h"
#include "common/fleet_keys.h"

/* cmocka has a fail() of its own, so it comes after the header that declares ours. */
#include <arpa/inet.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static struct config config;
static struct error error;

static int load(void **state)
{
	(void)state;
	if (config_load(&config, "0.1/tickrelay.conf", CONFIG_FOR_CONTROL, &error))
		return 0;
	print_error("%s\n", error.text);
	return -1;
}

static void assert_endpoint(struct address address, const char *expected)
{
	char text[ADDRESS_TEXT_BYTES];
	assert_string_equal(address_format(&address, text), expected);
}

static void assert_ip(int family, const uint8_t *ip, const char *expected)
{
	char text[INET6_ADDRSTRLEN];
	assert_string_equal(inet_ntop(family, ip, text, sizeof text), expected);
}

static void node(void **state)
{
	struct fleet_keys keys;
	(void)state;
	assert_string_equal(config.node.name, "relay-7");
	assert_string_equal(config.node.run_dir, "/run/relay");
	assert_string_equal(config.node.data_dir, "/srv/relay #2");
	assert_string_equal(config.node.region, "eu-west");
	assert_string_equal(config.node.labels.labels[1], "tier=gold");
	assert_int_equal(config.node.lost_after_s, 20);
	assert_true(fleet_keys_load(&keys, config.node.secret_file, &error));
	assert_int_equal(keys.keys[0].secret[KEY_BYTES - 1], 31);
}

static void dataplane(void **state)
{
	(void)state;
	assert_string_equal(config.dataplane.device.ports[1].name, "0000:3b:00.1");
	assert_memory_equal(config.dataplane.cores.cpus, ((uint16_t[]){2, 3, 4, 7}), 8);
	assert_ip(AF_INET, config.dataplane.address.ip, "203.0.113.10");
	assert_ip(AF_INET, config.dataplane.gateway, "203.0.113.1");
	assert_ip(AF_INET6, config.dataplane.address6.ip, "2001:db8::10");
	assert_ip(AF_INET6, config.dataplane.gateway6, "fe80::1");
	assert_int_equal(config.dataplane.address.prefix, 24);
	assert_int_equal(config.dataplane.address6.prefix, 64);
	assert_int_equal(config.dataplane.vlan, 12);
	assert_int_equal(config.dataplane.dscp, 46);
	assert_endpoint(config_public_address(&config), "198.51.100.7:9000");
	assert_int_equal(config.dataplane.udp_port, 7800);
	assert_false(config.dataplane.hugepages);
	assert_true(config.dataplane.idle_sleep);
	assert_int_equal(config.dataplane.max_rooms, 100);
	assert_int_equal(config.dataplane.max_players, 2000);
	assert_int_equal(config.dataplane.history_mb, 512);
	assert_int_equal(config.dataplane.copy_below, 64);
	assert_int_equal(config.dataplane.steering, STEERING_CHOICE_RING);
	assert_false(config.dataplane.checksum_offload);
	assert_int_equal(config.dataplane.rx_descriptors, 2048);
	assert_int_equal(config.dataplane.tx_descriptors, 4096);
}

static void redis_status_and_replays(void **state)
{
	(void)state;
	assert_string_equal(config.redis.url.shown, "rediss://main:6379");
	assert_string_equal(config.redis.url.user, "ann");
	assert_string_equal(config.redis.url.password, "p@ss");
	assert_int_equal(config.redis.url.database, 3);
	assert_string_equal(config.redis.sentinels.shown,
			    "redis://a.example:26379,b.example:26380");
	assert_string_equal(config.redis.tls_ca_file, "/etc/ca.crt");
	assert_string_equal(config.redis.tls_name, "redis.example");
	assert_string_equal(config.redis.tls_cert_file, "/etc/relay.crt");
	assert_string_equal(config.redis.tls_key_file, "/etc/relay.key");
	assert_string_equal(config.redis.fleet, "eu");
	assert_endpoint(config.status.listen, "[::1]:8080");
	assert_string_equal(config.status.token_file, "/etc/status.token");
	assert_false(config.replays.enabled);
	assert_int_equal(config.replays.max_mb, 77);
	assert_int_equal(config.replays.max_age_days, 7);
}

static void gateway(void **state)
{
	(void)state;
	assert_string_equal(config.gateway.public_url, "wss://relay-7.example.com");
	assert_endpoint(config.gateway.bind, "0.0.0.0:443");
	assert_string_equal(config.gateway.cert_file, "/etc/site.crt");
	assert_string_equal(config.gateway.key_file, "/etc/site.key");
	assert_string_equal(config.gateway.origins.origins[1], "https://*.game.example");
	assert_int_equal(config.gateway.max_connections, 1000);
	assert_int_equal(config.gateway.max_per_address, 10);
	assert_int_equal(config.gateway.datagrams_per_s, 500);
	assert_int_equal(config.gateway.buffer_kb, 32);
	assert_int_equal(config.gateway.handshake_s, 5);
	assert_int_equal(config.gateway.idle_s, 30);
	assert_endpoint(config.gateway.status_listen, "127.0.0.1:8081");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(node),
		cmocka_unit_test(dataplane),
		cmocka_unit_test(redis_status_and_replays),
		cmocka_unit_test(gateway),
	};
	return cmocka_run_group_tests(tests, load, NULL);
}
