#include "tests/bench/audit.h"
#include "rooms/room/replay_stream.h"

/* Real clients are few, so on a lossy link their average is rough. */
static const double LIKENESS_TOLERANCE = 0.1;
/* What may still be on its way at the end: more with loss, or on a real clock. */
enum { TICKS_IN_FLIGHT = 1, UNEVEN_TICKS_IN_FLIGHT = 4 };

static void require_alike(const struct load_generator *generator, const char *what,
			  uint64_t of_load_clients, uint64_t of_real_clients)
{
	double client = (double)of_load_clients / (generator->size - generator->real_client_count);
	double real_client = (double)of_real_clients / generator->real_client_count;
	if (__builtin_fabs(client - real_client) <= LIKENESS_TOLERANCE * real_client)
		return;
	fprintf(stderr, "%s: %.0f for a load client, but %.0f for a real client\n", what, client,
		real_client);
	REQUIRE(!"load clients behave like real clients");
}

static void audit_likeness(const struct load_generator *generator)
{
	const struct traffic *load_clients = &generator->totals.of_load_clients;
	const struct traffic *real_clients = &generator->totals.of_real_clients;
	require_alike(generator, "datagrams up", load_clients->datagrams_up,
		      real_clients->datagrams_up);
	require_alike(generator, "bytes up", load_clients->bytes_up, real_clients->bytes_up);
	require_alike(generator, "datagrams down", load_clients->datagrams_down,
		      real_clients->datagrams_down);
	require_alike(generator, "bytes down", load_clients->bytes_down, real_clients->bytes_down);
}

static void audit_drops(const struct shard *shard)
{
	for (enum drop reason = 0; reason < DROP_COUNT; reason++) {
		uint64_t expected = reason == DROP_BAD_TAG ? shard->generator.totals.forgeries : 0;
		if (GAINED(shard, drops[reason]) != expected)
			fprintf(stderr, "the relay's count of drop reason %u is off\n", reason);
		REQUIRE(GAINED(shard, drops[reason]) == expected);
	}
}

static void audit_lockstep(const struct shard *shard, uint64_t done)
{
	const struct load_generator *generator = &shard->generator;
	const struct workload *workload = &generator->workload;
	REQUIRE(GAINED(shard, frames) >= workload->rooms * done);
	REQUIRE(GAINED(shard, inputs) >= generator->size * done);
	REQUIRE(generator->totals.frames_played >=
		(generator->size - generator->real_client_count) * done);
	for (uint32_t i = 0; i < generator->real_client_count; i++)
		REQUIRE(generator->real_clients[i].inputs_seen >= workload->seats * (done - 1));
	/* The replay stream may be a batch behind in each room. */
	REQUIRE(shard->replay_bytes +
			(uint64_t)workload->rooms * (REPLAY_BATCH_PAGES + 1) * LOG_PAGE_BYTES >=
		GAINED(shard, inputs) * workload->input_bytes);
}

static uint64_t poses_seen(const struct load_generator *generator)
{
	uint64_t poses = 0;
	for (uint32_t i = 0; i < generator->real_client_count; i++)
		poses += generator->real_clients[i].poses_seen;
	return poses;
}

static void audit_state(const struct shard *shard, uint64_t done)
{
	REQUIRE(GAINED(shard, edits) >= shard->generator.size * done);
	REQUIRE(!shard_counters(shard)->edits_refused && !GAINED(shard, updates_deferred));
	REQUIRE(poses_seen(&shard->generator) >= shard->generator.real_client_count * done);
}

void audit(const struct shard *shard, uint32_t ticks, bool real_time)
{
	const struct load_generator *generator = &shard->generator;
	bool uneven = real_time || generator->workload.loss_percent;
	uint64_t done = ticks - (uneven ? UNEVEN_TICKS_IN_FLIGHT : TICKS_IN_FLIGHT);
	audit_drops(shard);
	REQUIRE(shard_counters(shard)->players == generator->size &&
		!shard_counters(shard)->desyncs);
	if (workload_is_state(&generator->workload))
		audit_state(shard, done);
	else
		audit_lockstep(shard, done);
	if (!real_time)
		audit_likeness(generator);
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
	const struct load_generator *generator = &shard->generator;
	const struct totals *totals = &generator->totals;
	double player_ticks = (double)generator->size * ticks;
	double real_client_ticks = (double)generator->real_client_count * ticks;
	print_payloads("load_client", &totals->of_load_clients, player_ticks - real_client_ticks);
	print_payloads("real_client", &totals->of_real_clients, real_client_ticks);
	if (workload_is_state(&generator->workload))
		printf("\"per_cell\": %u, \"updates\": %.1f, \"poses_verified\": %" PRIu64 ", ",
		       generator->workload.per_cell, (double)GAINED(shard, updates) / player_ticks,
		       poses_seen(generator));
	printf("\"verifying_clients\": %u, \"bytes_fed\": %.1f, \"repairs\": %.4f, ",
	       generator->real_client_count, (double)shard->replay_bytes / player_ticks,
	       (double)GAINED(shard, history_datagrams) / player_ticks);
	printf("\"frames_per_datagram\": %.2f, \"zero_copy_share\": %.3f",
	       (double)totals->frames_carried / (double)max(totals->frame_datagrams, 1),
	       (double)GAINED(shard, tx_zero_copy) / (double)max(GAINED(shard, tx_packets), 1));
}
