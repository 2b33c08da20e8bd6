#include "tests/bench/footprint.h"

#include <stdlib.h>
#include <unistd.h>

static bool receive_nothing(struct queue *queue, struct inbound_batch *batch, uint64_t now_us)
{
	(void)queue, (void)batch, (void)now_us;
	return false;
}

uint64_t room_budget_bytes(const struct workload *workload)
{
	static const struct queue_ops NO_NETWORK = {.receive = receive_nothing};
	static struct queue queue = {.ops = &NO_NETWORK};
	static struct rig rig;
	struct error error;
	rig_init(&rig);
	rig.config.dataplane.max_players = SEATS_MAX;
	REQUIRE(worker_open(&rig.workers[0], &queue, &error));
	REQUIRE(worker_start_engine(&rig.workers[0], 0, &rig.config, &rig.keys, rig.now_us));
	rig.workers[0].control_listens = true;

	uint64_t free_kb = queue.counters.history_kb_free;
	load_create_room(&rig, 0, workload);
	uint64_t taken_kb = free_kb - queue.counters.history_kb_free;
	rig_stop_workers(&rig);
	return taken_kb * 1024;
}

uint64_t resident_bytes(void)
{
	char line[128];
	FILE *file = fopen("/proc/self/statm", "r");
	REQUIRE(file && fgets(line, sizeof line, file) && strchr(line, ' '));
	fclose(file);
	return strtoull(strchr(line, ' '), NULL, 10) * (uint64_t)sysconf(_SC_PAGESIZE);
}
