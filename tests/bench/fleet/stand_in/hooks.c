/*
 * Where the stand-in differs from tickrelay-dataplane. The linker's --wrap sends three of the
 * dataplane's calls here, so the threads, the link to control and the engine are the real ones.
 * It needs `device = socket`, one core and `idle_sleep = no`.
 */
#include "dataplane/socket/device.h"
#include "dataplane/worker/worker.h"
#include "rooms/lifecycle/create.h"
#include "rooms/room/engine_state.h"
#include "tests/bench/fleet/stand_in/device.h"
#include "tests/bench/fleet/stand_in/orders.h"

enum {
	/* With more than this waiting for control the clock stands, so that no record is lost. */
	BACKLOG_BYTES_MAX = 1024 * 1024,
	SLEEP_US = US_PER_MS,
};

#define WRAP(name) \
	__typeof__(name) real_##name __asm__("__real_" #name); \
	__typeof__(name) wrap_##name __asm__("__wrap_" #name)

WRAP(socket_device_open);
WRAP(worker_poll);
WRAP(engine_command);

static struct stand_in stand_in;
static int orders_socket;

struct device *wrap_socket_device_open(const struct config *config, struct error *error)
{
	assert(config->dataplane.cores.count == 1 && !config->dataplane.idle_sleep);
	if ((orders_socket = orders_listen(config->node.run_dir, error)) < 0)
		return NULL;
	struct device *device = real_socket_device_open(config, error);
	if (device)
		device_attach_players(device->queues[0], &stand_in.players);
	return device;
}

/* Never reports work. The time that it takes is not what a real node's cores would be busy for. */
bool wrap_worker_poll(struct worker *worker, uint64_t real_us)
{
	struct engine *engine = worker->engine;
	struct virtual_clock *clock = &stand_in.clock;
	if (!clock->now_us)
		clock->now_us = clock->stop_at_us = engine->now_us;

	bool worked = real_worker_poll(worker, clock->now_us);
	players_answer(&stand_in.players, engine);
	bool control_keeps_up = byte_ring_size(&worker->reports) <= BACKLOG_BYTES_MAX;
	if (control_keeps_up)
		worked |= evidence_request_takeovers(&stand_in.evidence, engine, real_us);
	if (worked)
		return false;

	orders_serve(orders_socket, &stand_in, engine);
	if (!control_keeps_up || !virtual_clock_step(clock, engine_deadline(engine), real_us))
		wakeup_wait(&worker->queue->wakeup, &(struct pollfd){0}, 1, SLEEP_US);
	return false;
}

/* The room that a command has brought to this node, or NULL. */
static struct room *room_brought_by(struct engine *engine, struct bytes message)
{
	struct reader reader = reader_of(message.data, message.size);
	struct ipc_header header;
	read_into(&reader, &header, sizeof header);
	if (header.type == IPC_CREATE) {
		struct ipc_create create;
		read_into(&reader, &create, sizeof create);
		return room_find(engine, create.identity.instance);
	}
	if (header.type == IPC_ADOPT) {
		struct ipc_handover handover;
		read_into(&reader, &handover, sizeof handover);
		return room_find(engine, handover.instance);
	}
	if (header.type == IPC_TAKEOVER_DECISION) {
		struct ipc_takeover_decision decision;
		read_into(&reader, &decision, sizeof decision);
		return evidence_take_decision(&stand_in.evidence, engine, &decision);
	}
	return NULL;
}

void wrap_engine_command(struct engine *engine, struct bytes message, uint64_t now_us)
{
	real_engine_command(engine, message, now_us);
	struct room *room = room_brought_by(engine, message);
	if (room && room->state < ROOM_CLOSING)
		players_join(room);
}
