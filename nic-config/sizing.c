/* The byte counts are upper bounds of the real ones, which the tests compare them with. */
#include "nic-config/sizing.h"

#include <assert.h>

#include "protocol/numbers.h"
#include "protocol/room_settings.h"

enum {
	KB = 1024,
	MB = KB * KB,
	/* A planning figure: two microseconds for each, the NIC's driver and bursts included. */
	PLAYER_TICKS_PER_CORE_S = 500000,
};

/* In history: beside a room's log are its roster, state hashes and any two snapshots. */
enum { ROOM_EXTRA_BYTES = 5 * KB, SEAT_EXTRA_BYTES = 160, HASH_ROW_BYTES = 80 };
enum { SNAPSHOTS_EXTRA_BYTES = 8 * KB, SNAPSHOTS_SEAT_BYTES = 2400 };

/* Of log that a room can borrow, for players who lag and for a control that restarts. */
enum { SPARE_LOG_S = 4, INPUT_ENTRY_BYTES = 21, FRAME_OVERHEAD_BYTES = 30 };

/* Outside history. */
enum { ENGINE_BASE_MB = 16, ROOM_BYTES = 3 * KB, SEAT_BYTES = 768 };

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

uint64_t sizing_cores(const struct load *load)
{
	return divide_up((uint64_t)load->players * load->tick_hz, PLAYER_TICKS_PER_CORE_S);
}

static uint64_t log_bytes_per_s(const struct load *load)
{
	return load->tick_hz *
	       (FRAME_OVERHEAD_BYTES + (uint64_t)load->room_size * INPUT_ENTRY_BYTES);
}

static uint64_t history_bytes_of_room(const struct load *load, uint64_t seats)
{
	struct room_settings settings = room_settings_default();
	settings.history_kb = load->history_kb;
	/* The frames since the newest snapshot stay in memory. */
	uint64_t borrowed_s =
		SPARE_LOG_S + (load->snapshot_kb ? settings.snapshot_interval_ms / 1000 : 0);
	uint64_t log = min((uint64_t)room_reserved_log_kb(&settings) * KB +
				   borrowed_s * log_bytes_per_s(load),
			   (uint64_t)load->history_kb * KB);
	uint64_t page_table = load->history_kb;
	uint64_t snapshots = 2 * (uint64_t)load->snapshot_kb * KB + SNAPSHOTS_EXTRA_BYTES +
			     seats * SNAPSHOTS_SEAT_BYTES;
	return log + page_table + (load->snapshot_kb ? snapshots : 0) + ROOM_EXTRA_BYTES +
	       seats * SEAT_EXTRA_BYTES + (uint64_t)HASH_WINDOW_S * load->tick_hz * HASH_ROW_BYTES;
}

/* Each core gets an equal share, which must hold whole rooms. */
struct limits sizing_limits(const struct load *load, unsigned cores)
{
	uint64_t rooms = divide_up(load->players, (uint64_t)load->room_size * cores);
	/* A room that has ended keeps its place until control has read the last of it. */
	rooms += divide_up(rooms, 20);
	uint64_t seats = load->room_size + room_settings_default().spare_seats;
	return (struct limits){
		.max_rooms = cores * rooms,
		.max_players = cores * rooms * seats,
		.history_mb = cores * divide_up(rooms * history_bytes_of_room(load, seats), MB),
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
	return DPDK_BASE_MB + HUGEPAGE_MB * divide_up(bytes, HUGEPAGE_MB * MB);
}

uint64_t sizing_member_mb(const struct config *config)
{
	/* Descriptors, and LACP's own mbufs, of which a bond makes one for each sent descriptor. */
	uint64_t slots = core_count(config) *
			 (config->dataplane.rx_descriptors + config->dataplane.tx_descriptors);
	return DPDK_BASE_MB + HUGEPAGE_MB * divide_up(slots * SLICE_MBUF_BYTES, HUGEPAGE_MB * MB);
}

uint64_t sizing_engines_mb(const struct config *config)
{
	uint64_t bytes = (uint64_t)config->dataplane.max_rooms * ROOM_BYTES +
			 (uint64_t)config->dataplane.max_players * SEAT_BYTES;
	return config->dataplane.history_mb + core_count(config) * ENGINE_BASE_MB +
	       divide_up(bytes, MB);
}

uint64_t sizing_disk_mb_per_hour(const struct load *load)
{
	uint64_t rooms = divide_up(load->players, load->room_size);
	return divide_up(rooms * log_bytes_per_s(load) * 3600, MB);
}
