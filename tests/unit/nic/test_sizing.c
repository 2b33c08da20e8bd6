/* tickrelay-nic may not include the engine or DPDK, so its estimates are held to them here. */

#include "dataplane/base/device.h"
#include "dataplane/dpdk/pools.h"
#include "nic-config/sizing.h"
#include "rooms/room/engine_state.h"
#include "tests/unit/dataplane/testing.h"

static const struct size {
	uint32_t cores, rooms, seats, descriptors;
	enum device_kind kind;
} SIZES[] = {
	{1, 1, 1, 64, DEVICE_PCI},
	{1, 105, 1470, 1024, DEVICE_PCI},
	{4, 10000, 140000, 4096, DEVICE_PCI},
	{2, 100000, 100000, 1024, DEVICE_PCI},
	{8, 4000, 500000, 32768, DEVICE_BOND},
};

static struct config config_of(const struct size *size)
{
	return (struct config){.dataplane = {
				       .device.kind = size->kind,
				       .hugepages = true,
				       .cores.count = size->cores,
				       .max_rooms = size->rooms,
				       .max_players = size->seats,
				       .history_mb = 64 * size->cores,
				       .rx_descriptors = size->descriptors,
				       .tx_descriptors = size->descriptors,
			       }};
}

static uint64_t bytes_of_one_engine(const struct config *config)
{
	struct core_counters counters = {0};
	struct engine_config settings = {
		.max_rooms = share_of_core(config, config->dataplane.max_rooms),
		.max_seats = share_of_core(config, config->dataplane.max_players),
		.history_mb = share_of_core(config, config->dataplane.history_mb),
		.counters = &counters,
	};
	struct engine *engine = engine_new(&settings, &(struct engine_host){0}, 0);
	assert_non_null(engine);
	uint64_t bytes = sizeof *engine;
	for (unsigned i = 0; i < engine->mapping_count; i++)
		bytes += engine->mappings[i].rarely_used ? 0 : engine->mappings[i].size;
	engine_free(engine);
	return bytes;
}

TEST(the_estimate_covers_the_engines)
{
	for (size_t i = 0; i < sizeof SIZES / sizeof *SIZES; i++) {
		struct config config = config_of(&SIZES[i]);
		uint64_t real_mb = SIZES[i].cores * bytes_of_one_engine(&config) >> 20;
		assert_in_range(sizing_engines_mb(&config), real_mb + 1, 3 * real_mb);
	}
}

TEST(the_estimate_covers_the_pools)
{
	for (size_t i = 0; i < sizeof SIZES / sizeof *SIZES; i++) {
		struct config config = config_of(&SIZES[i]);
		/* That figure is doubled, for small pages. */
		uint64_t real_mb = pools_eal_mb(&config) / 2;
		assert_in_range(sizing_dpdk_mb(&config), real_mb + real_mb / 32 + 32,
				2 * real_mb + 96);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_estimate_covers_the_engines),
		cmocka_unit_test(the_estimate_covers_the_pools),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
