#include "tests/bench/audit.h"

/* Witnesses are few, so on a lossy link their average is rough. */
static const double LIKENESS_TOLERANCE = 0.1;
/* What may still be on its way at the end: more with loss, or on a real clock. */
enum { TICKS_IN_FLIGHT = 1, UNEVEN_TICKS_IN_FLIGHT = 4 };

static void require_alike(const struct crowd *crowd, const char *what, uint64_t of_puppets,
			  uint64_t of_witnesses)
{
	double puppet = (double)of_puppets / (crowd->size - crowd->witness_count);
	double witness = (double)of_witnesses / crowd->witness_count;
	if (__builtin_fabs(puppet - witness) <= LIKENESS_TOLERANCE * witness)
		return;
	fprintf(stderr, "%s: %.0f for a puppet, but %.0f for a real client\n", what, puppet,
		witness);
	REQUIRE(!"puppets behave like real clients");
}

static void audit_likeness(const struct crowd *crowd)
{
	const struct traffic *puppets = &crowd->tally.of_puppets;
	const struct traffic *witnesses = &crowd->tally.of_witnesses;
	require_alike(crowd, "datagrams up", puppets->datagrams_up, witnesses->datagrams_up);
	require_alike(crowd, "bytes up", puppets->bytes_up, witnesses->bytes_up);
	require_alike(crowd, "datagrams down", puppets->datagrams_down, witnesses->datagrams_down);
	require_alike(crowd, "bytes down", puppets->bytes_down, witnesses->bytes_down);
}

static void audit_drops(const struct shard *shard)
{
	for (enum drop reason = 0; reason < DROP_COUNT; reason++) {
		uint64_t expected = reason == DROP_BAD_TAG ? shard->crowd.tally.forgeries : 0;
		if (GAINED(shard, drops[reason]) != expected)
			fprintf(stderr, "the relay's count of drop reason %u is off\n", reason);
		REQUIRE(GAINED(shard, drops[reason]) == expected);
	}
}

static void audit_lockstep(const struct shard *shard, uint64_t done)
{
	const struct crowd *crowd = &shard->crowd;
	const struct workload *workload = &crowd->workload;
	REQUIRE(GAINED(shard, frames) >= workload->rooms * done);
	REQUIRE(GAINED(shard, inputs) >= crowd->size * done);
	REQUIRE(crowd->tally.frames_played >= (crowd->size - crowd->witness_count) * done);
	for (uint32_t i = 0; i < crowd->witness_count; i++)
		REQUIRE(crowd->witnesses[i].inputs_seen >= workload->seats * (done - 1));
	/* The feed may be a page behind in each room. */
	REQUIRE(shard->feed_bytes + (uint64_t)workload->rooms * LOG_PAGE_BYTES >=
		GAINED(shard, inputs) * workload->input_bytes);
}

static uint64_t poses_seen(const struct crowd *crowd)
{
	uint64_t poses = 0;
	for (uint32_t i = 0; i < crowd->witness_count; i++)
		poses += crowd->witnesses[i].poses_seen;
	return poses;
}

static void audit_state(const struct shard *shard, uint64_t done)
{
	REQUIRE(GAINED(shard, edits) >= shard->crowd.size * done);
	REQUIRE(!shard_counters(shard)->edits_refused && !GAINED(shard, updates_deferred));
	REQUIRE(poses_seen(&shard->crowd) >= shard->crowd.witness_count * done);
}

void audit(const struct shard *shard, uint32_t ticks, bool real_time)
{
	const struct crowd *crowd = &shard->crowd;
	bool uneven = real_time || crowd->workload.loss_percent;
	uint64_t done = ticks - (uneven ? UNEVEN_TICKS_IN_FLIGHT : TICKS_IN_FLIGHT);
	audit_drops(shard);
	REQUIRE(shard_counters(shard)->players == crowd->size && !shard_counters(shard)->desyncs);
	if (workload_is_state(&crowd->workload))
		audit_state(shard, done);
	else
		audit_lockstep(shard, done);
	if (!real_time)
		audit_likeness(crowd);
}

static void print_payloads(const char *name, const struct traffic *traffic, double player_ticks)
{
	printf("\"%s\": {\"datagrams_up\": %.3f, \"bytes_up\": %.1f, ", name,
	       (double)traffic->datagrams_up / player_ticks,
	       (double)traffic->bytes_up / player_ticks);
	printf("\"datagrams_down\": %.3f, \"bytes_down\": %.1f}, ",
	       (double)traffic->datagrams_down / player_ticks,
	       (double)traffic->bytes_down / player_ticks);
}

void print_traffic(const struct shard *shard, uint32_t ticks)
{
	const struct crowd *crowd = &shard->crowd;
	const struct tally *tally = &crowd->tally;
	double player_ticks = (double)crowd->size * ticks;
	double witness_ticks = (double)crowd->witness_count * ticks;
	print_payloads("puppet", &tally->of_puppets, player_ticks - witness_ticks);
	print_payloads("real_client", &tally->of_witnesses, witness_ticks);
	if (workload_is_state(&crowd->workload))
		printf("\"per_cell\": %u, \"updates\": %.1f, \"poses_verified\": %" PRIu64 ", ",
		       crowd->workload.per_cell, (double)GAINED(shard, updates) / player_ticks,
		       poses_seen(crowd));
	printf("\"verifying_clients\": %u, \"bytes_fed\": %.1f, \"repairs\": %.4f, ",
	       crowd->witness_count, (double)shard->feed_bytes / player_ticks,
	       (double)GAINED(shard, history_datagrams) / player_ticks);
	printf("\"frames_per_datagram\": %.2f, \"zero_copy_share\": %.3f",
	       (double)tally->frames_carried / (double)max(tally->frame_datagrams, 1),
	       (double)GAINED(shard, tx_zero_copy) / (double)max(GAINED(shard, tx_packets), 1));
}
