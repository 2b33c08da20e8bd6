/* A DPDK port made of rings. The relay is charged for freeing what it sent, as a driver would. */
#include "tests/bench/medium.h"

enum { DELIVERY_MAX = 256, PREFETCH_AHEAD = 4 };

const char MEDIUM_PROGRAM[] = "bench-dpdk";
const char MEDIUM_SUMMARY[] = "Measures a player-tick in the poll loop, on an in-memory port.";

static const struct rig *relay;
static bool hands_off;

void medium_open(struct rig *rig, const struct options *options)
{
	REQUIRE(!options->af_xdp && !options->players_netns);
	REQUIRE(!options->hand_off || options->cores == 2);
	relay = rig;
	hands_off = options->hand_off;
	rig->config.dataplane.tx_descriptors = RIG_RING_SLOTS;
	rig->prefault = true;
	rig_start(rig);
}

void medium_close(struct rig *rig)
{
	REQUIRE(rig_close(rig));
}

void medium_as_players(void (*work)(void *), void *argument)
{
	work(argument);
}

void medium_send(unsigned core, uint32_t player, struct bytes datagram)
{
	struct rte_ring *queue = relay->rx[hands_off ? !core : core];
	REQUIRE(rte_ring_enqueue(queue, rig_packet(relay, player, core, datagram)) == 0);
}

void medium_flush(void)
{
}

static void deliver(struct load_generator *generator, const struct rte_mbuf *frame)
{
	struct flat_frame flat;
	rig_flatten(&flat, frame);
	uint32_t player = rig_host_of(frame);
	REQUIRE(!load_is_real_client(generator, player) || rig_is_sound_udp(&flat));
	load_receive(
		generator, player,
		(struct bytes){flat.bytes + FRAME_HEADERS_BYTES, flat.size - FRAME_HEADERS_BYTES});
}

uint64_t medium_deliver(struct load_generator *generator, struct stopwatch *watch)
{
	struct rte_mbuf *sent[DELIVERY_MAX];
	uint64_t ns = 0;
	unsigned count;
	do {
		count = rte_ring_dequeue_burst(relay->tx[generator->core], (void **)sent,
					       DELIVERY_MAX, NULL);
		if (!count)
			break;
		for (unsigned i = 0; i < count; i++)
			rte_prefetch0(sent[i]);
		for (unsigned i = 0; i < count; i++) {
			if (i + PREFETCH_AHEAD < count)
				rte_prefetch0(rte_pktmbuf_mtod(sent[i + PREFETCH_AHEAD], void *));
			deliver(generator, sent[i]);
		}
		stopwatch_lap(watch);
		rte_pktmbuf_free_bulk(sent, count);
		ns += stopwatch_lap(watch);
	} while (count == DELIVERY_MAX);
	return ns;
}
