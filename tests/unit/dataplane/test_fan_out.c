/* Whole matches on a port that, as Intel's do, frees a sent mbuf only when its slot is reused. */
#include "tests/unit/dataplane/rig_player.h"
#include "tests/unit/dataplane/testing.h"

enum { PLAYERS = 6, SLOTS = 512, FRAMES_MAX = 1024, STEP_US = 1000 };

static struct rig rig;

static struct {
	struct slot {
		struct rte_mbuf *frame;
		struct flat_frame as_sent;
	} slots[SLOTS];
	unsigned sent, of_odd_size;
} nic;

static struct {
	struct rig_player players[PLAYERS];
	uint64_t agreed[FRAMES_MAX];
} match;

static void vacate(struct slot *slot)
{
	if (!slot->frame)
		return;
	struct flat_frame now;
	rig_flatten(&now, slot->frame);
	assert_int_equal(now.size, slot->as_sent.size);
	assert_memory_equal(now.bytes, slot->as_sent.bytes, now.size);
	rte_pktmbuf_free(slot->frame);
	slot->frame = NULL;
}

static void put_on_wire(struct rte_mbuf *frame)
{
	struct slot *slot = &nic.slots[nic.sent++ % SLOTS];
	vacate(slot);
	slot->frame = frame;
	rig_flatten(&slot->as_sent, frame);
	nic.of_odd_size += frame->pkt_len % 2;
	assert_in_range(rig_host_of(frame), 0, PLAYERS - 1);
	rig_player_receive(&match.players[rig_host_of(frame)], &slot->as_sent, rig.now_us);
}

static void step(void)
{
	rig.now_us += STEP_US;
	for (unsigned i = 0; i < PLAYERS; i++)
		for (struct rte_mbuf *frame;
		     (frame = rig_player_transmit(&match.players[i], &rig));)
			assert_int_equal(rte_ring_enqueue(rig.rx[0], frame), 0);
	for (unsigned core = 0; core < rig.config.dataplane.cores.count; core++) {
		while (worker_poll(&rig.workers[core], rig.now_us))
			rig_drain_reports(&rig, core);
		for (void *frame; rte_ring_dequeue(rig.tx[core], &frame) == 0;)
			put_on_wire(frame);
	}
}

static void play_until(uint32_t frames)
{
	for (unsigned i = 0; i < PLAYERS; i++)
		for (unsigned steps = 0; match.players[i].frames < frames; steps++) {
			assert_in_range(steps, 0, 100 * frames);
			step();
		}
	assert_true(match.players[0].inputs_seen > frames * PLAYERS / 2);
}

/* Inputs differ in size, so bodies have odd lengths and start at odd offsets. */
static void start_match(unsigned core, bool encrypt)
{
	rig_start(&rig);
	struct room_settings settings = room_settings_default();
	settings.tick_hz = 60;
	settings.encrypt = encrypt;
	struct ticket tickets[PLAYERS];
	rig_create_room(&rig, core, &settings, NULL, PLAYERS, tickets);
	for (unsigned i = 0; i < PLAYERS; i++) {
		match.players[i] = (struct rig_player){.host = i,
						       .core = core,
						       .input_bytes = 20 + i,
						       .agreed = match.agreed,
						       .agreed_count = FRAMES_MAX};
		rig_player_open(&match.players[i], &tickets[i]);
	}
}

FIXTURE(set_up)
{
	memset(&nic, 0, sizeof nic);
	memset(&match, 0, sizeof match);
	rig_init(&rig);
	rig.config.dataplane.tx_descriptors = SLOTS;
	return 0;
}

/* What the NIC holds must outlive the rooms unchanged, and then nothing may be left. */
FIXTURE(tear_down)
{
	rig_stop_workers(&rig);
	for (unsigned i = 0; i < SLOTS; i++)
		vacate(&nic.slots[i]);
	for (unsigned i = 0; i < PLAYERS; i++)
		tickrelay_free(match.players[i].client);
	return !rig_close(&rig);
}

static const struct core_counters *counters_of(unsigned core)
{
	return &rig.workers[core].queue->counters;
}

TEST(seats_share_one_body)
{
	start_match(0, false);
	play_until(30);

	const struct rte_mbuf *slice = nic.slots[(nic.sent - 1) % SLOTS].frame->next;
	assert_non_null(slice);
	unsigned sharers = 0;
	for (unsigned i = 0; i < SLOTS; i++)
		sharers += nic.slots[i].frame && nic.slots[i].frame->next == slice;
	assert_int_equal(sharers, PLAYERS);
	assert_int_equal(rte_mbuf_refcnt_read(slice), PLAYERS);
	assert_ptr_equal(rte_mbuf_from_indirect((struct rte_mbuf *)slice)->pool,
			 rig_queue(&rig, 0)->pools.of[POOL_CHUNKS]);
}

TEST(sent_bytes_stay_while_the_log_turns_its_pages)
{
	start_match(0, false);
	play_until(600);
	assert_true(nic.sent > 4 * SLOTS);
	assert_true(nic.of_odd_size > 0);
	assert_true(counters_of(0)->tx_zero_copy > nic.sent * 9 / 10);
	assert_int_equal(counters_of(0)->tx_packets, nic.sent);
	assert_int_equal(counters_of(0)->chunks_unavailable, 0);
}

TEST(encrypted_bodies_are_shared_too)
{
	start_match(0, true);
	play_until(200);
	assert_true(counters_of(0)->tx_zero_copy > nic.sent * 9 / 10);
}

TEST(bodies_below_the_threshold_are_copied)
{
	rig.config.dataplane.copy_below = 1000;
	start_match(0, false);
	play_until(100);
	assert_int_equal(counters_of(0)->tx_zero_copy, 0);
}

TEST(a_match_plays_through_the_wrong_queue)
{
	rig.config.dataplane.cores.count = 2;
	start_match(1, false);
	play_until(100);
	assert_true(counters_of(0)->rx_packets > 100);
	assert_int_equal(counters_of(0)->handed_off, counters_of(0)->rx_packets);
	assert_int_equal(counters_of(0)->tx_packets + counters_of(1)->rx_packets, 0);
}

TEST(a_match_plays_on_without_chunks)
{
	start_match(0, false);
	struct rte_mbuf *hoard = rig_hoard(&rig, POOL_CHUNKS);
	play_until(200);
	assert_true(counters_of(0)->chunks_unavailable > 0);
	rte_pktmbuf_free(hoard);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_FIXTURE(seats_share_one_body),
		WITH_FIXTURE(sent_bytes_stay_while_the_log_turns_its_pages),
		WITH_FIXTURE(encrypted_bodies_are_shared_too),
		WITH_FIXTURE(bodies_below_the_threshold_are_copied),
		WITH_FIXTURE(a_match_plays_through_the_wrong_queue),
		WITH_FIXTURE(a_match_plays_on_without_chunks),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
