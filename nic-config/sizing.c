/* The byte counts are upper bounds of the real ones, which the tests compare them with. */
#include "nic-config/sizing.h"

#include <assert.h>

#include "protocol/room_settings.h"

enum {
	KB = 1024,
	MB = KB * KB,
	/* A planning figure: two microseconds for each, the NIC's driver and bursts included. */
	PLAYER_TICKS_PER_CORE_S = 500000,
};

/* In history: beside a room's log are its roster, state hashes, results and two snapshots. */
enum { ROOM_EXTRA_KB = 32, SEAT_EXTRA_KB = 5, HASH_ROW_BYTES = 48 };

/* Outside history. */
enum { ENGINE_BASE_MB = 16, ROOM_BYTES = 4 * KB, SEAT_BYTES = 2 * KB };

enum {
	DPDK_BASE_MB = 64,
	PACKET_MBUF_BYTES = 2688,
	SLICE_MBUF_BYTES = 448,
	CHUNK_MBUF_BYTES = 4736,
	CHUNKS_OF_ROOM = 2,
	/* For each core: bursts and caches, and the handoff ring or af_xdp's own. */
	SPARE_MBUFS = 640,
	QUEUED_MBUFS = 5120,
};

static uint64_t divide_rounding_up(uint64_t total, uint64_t parts)
{
	assert(parts > 0);
	return (total + parts - 1) / parts;
}

uint64_t sizing_cores(const struct load *load)
{
	return divide_rounding_up((uint64_t)load->players * load->tick_hz, PLAYER_TICKS_PER_CORE_S);
}

/* Each core gets an equal share, which must hold whole rooms. */
struct limits sizing_limits(const struct load *load, unsigned cores)
{
	uint64_t rooms = divide_rounding_up(load->players, (uint64_t)load->room_size * cores);
	/* A room that has ended keeps its place until control has read the last of it. */
	rooms += divide_rounding_up(rooms, 20);
	uint64_t seats = load->room_size + room_settings_default().spare_seats;
	uint64_t hashes_kb =
		HASH_WINDOW_S * load->tick_hz * (HASH_ROW_BYTES + seats * sizeof(uint64_t)) / KB;
	uint64_t room_kb = load->history_kb + 2 * (uint64_t)load->snapshot_kb + ROOM_EXTRA_KB +
			   seats * SEAT_EXTRA_KB + hashes_kb;
	return (struct limits){
		.max_rooms = cores * rooms,
		.max_players = cores * rooms * seats,
		.history_mb = cores * divide_rounding_up(rooms * room_kb, KB),
	};
}

static uint64_t core_count(const struct config *config)
{
	return config->dataplane.cores.count ? config->dataplane.cores.count : 1;
}

uint64_t sizing_dpdk_mb(const struct config *config)
{
	if (config->dataplane.device.kind == DEVICE_SOCKET)
		return 0;
	uint64_t cores = core_count(config);
	uint64_t ports = config->dataplane.device.kind == DEVICE_BOND ? BOND_MEMBERS : 1;
	uint64_t sent = cores * (ports * config->dataplane.tx_descriptors + SPARE_MBUFS);
	uint64_t received = cores * ports * (config->dataplane.rx_descriptors + QUEUED_MBUFS);
	uint64_t chunks = CHUNKS_OF_ROOM * (config->dataplane.max_rooms + cores);
	uint64_t bytes = (received + sent) * PACKET_MBUF_BYTES + sent * SLICE_MBUF_BYTES +
			 (chunks + sent) * CHUNK_MBUF_BYTES;
	return DPDK_BASE_MB + HUGEPAGE_MB * divide_rounding_up(bytes, HUGEPAGE_MB * MB);
}

uint64_t sizing_engines_mb(const struct config *config)
{
	uint64_t bytes = (uint64_t)config->dataplane.max_rooms * ROOM_BYTES +
			 (uint64_t)config->dataplane.max_players * SEAT_BYTES;
	return config->dataplane.history_mb + core_count(config) * ENGINE_BASE_MB +
	       divide_rounding_up(bytes, MB);
}
