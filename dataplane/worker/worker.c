#include "dataplane/worker/worker.h"

#include <sodium.h>
#include <stdlib.h>

#include "dataplane/worker/capture.h"
#include "protocol/ipc.h"

enum {
	COMMAND_RING_BYTES = IPC_BYTES_MAX,
	REPORT_RING_BYTES = 2 * IPC_BYTES_MAX,
	ANSWER_BYTES_MAX = IPC_BYTES_MAX,
	/* Violations and players' reports may fill only half of it. */
	DEFERRED_EVENTS_BYTES = 2 * DROPPABLE_BACKLOG_BYTES_MAX,
};

/* NULL unless a capture wants something of this core. */
static struct sniffer *sniffer_of(struct core *core)
{
	return atomic_load_explicit(&core->sniffer, memory_order_acquire);
}

static struct sniffer *attend_to_capture(struct core *core)
{
	struct sniffer *sniffer = sniffer_of(core);
	if (__builtin_expect(!sniffer, 1) || sniffer_attend(sniffer, core->engine, core->index))
		return sniffer;
	atomic_store(&core->sniffer, NULL);
	return NULL;
}

static bool receive_datagrams(struct core *core, struct sniffer *sniffer, uint64_t now_us)
{
	struct queue *queue = core->queue;
	struct inbound_batch batch;
	batch.engine = core->engine;
	batch.count = 0;
	if (!queue->ops->receive(queue, &batch, now_us))
		return false;
	if (sniffer)
		sniffer_received(sniffer, core->engine, batch.datagrams, batch.count);
	if (batch.count)
		engine_receive(core->engine, batch.datagrams, batch.count, now_us);
	if (queue->ops->release)
		queue->ops->release(queue);
	return true;
}

/* One command a turn, so that a flood of them can't make ticks late. */
static bool obey_control(struct core *core, uint64_t now_us)
{
	if (!byte_ring_size(&core->commands) || byte_ring_space(&core->reports) < ANSWER_BYTES_MAX)
		return false;
	struct bytes message = byte_ring_peek(&core->commands);
	struct ipc_header header;
	memcpy(&header, message.data, sizeof header);
	message.size = header.size;
	engine_command(core->engine, message, now_us);
	byte_ring_consume(&core->commands, message.size);
	core->has_news = true;
	return true;
}

static void forget_keys(struct fleet_keys *keys)
{
	if (keys)
		sodium_memzero(keys, sizeof *keys);
	free(keys);
}

static void take_new_keys(struct core *core)
{
	if (!atomic_load_explicit(&core->new_keys, memory_order_relaxed))
		return;
	struct fleet_keys *keys = atomic_exchange(&core->new_keys, NULL);
	engine_set_keys(core->engine, keys);
	forget_keys(keys);
}

bool core_turn(struct core *core, uint64_t now_us)
{
	core->queue->counters.polls++;
	take_new_keys(core);
	bool worked = receive_datagrams(core, attend_to_capture(core), now_us);
	worked |= engine_advance(core->engine, now_us);
	worked |= obey_control(core, now_us);
	return worked;
}

static void send_batch(void *context, const struct send_batch *batch)
{
	struct core *core = context;
	struct sniffer *sniffer = sniffer_of(core);
	if (__builtin_expect(sniffer != NULL, 0))
		sniffer_sent(sniffer, core->engine, batch);
	core->queue->ops->send(core->queue, batch);
}

/* The engine itself repeats all else that a new control needs, results too. */
static bool defer_event(struct core *core, struct bytes head, struct bytes tail)
{
	struct reader reader = reader_of(head.data, head.size);
	struct ipc_header header;
	struct ipc_event event;
	read_into(&reader, &header, sizeof header);
	read_into(&reader, &event, sizeof event);
	return header.type == IPC_EVENT && event.kind != EVENT_RESULT &&
	       byte_ring_push(&core->deferred_events, head, tail);
}

static bool pass_on_deferred_events(struct core *core)
{
	struct bytes events = byte_ring_peek(&core->deferred_events);
	if (events.size && !byte_ring_push(&core->reports, events, (struct bytes){0}))
		return false;
	byte_ring_consume(&core->deferred_events, events.size);
	return true;
}

static bool tell_control(void *context, struct bytes head, struct bytes tail)
{
	struct core *core = context;
	if (!atomic_load(&core->control_listens))
		return defer_event(core, head, tail);
	if (!pass_on_deferred_events(core) || !byte_ring_push(&core->reports, head, tail))
		return false;
	core->has_news = true;
	return true;
}

static size_t control_backlog(void *context)
{
	struct core *core = context;
	return byte_ring_size(&core->reports) + byte_ring_size(&core->deferred_events);
}

static struct chunk chunk_acquire(void *context)
{
	struct core *core = context;
	return core->queue->ops->chunk_acquire(core->queue);
}

/* A relay on sockets is likely on someone's laptop, so it does this only when told to. */
static bool takes_memory_at_start(const struct config *config)
{
	return config->dataplane.hugepages && (config->dataplane.device.kind != DEVICE_SOCKET ||
					       config->lines[CONFIG_dataplane_hugepages]);
}

bool core_start_engine(struct core *core, unsigned index, const struct config *config,
		       const struct fleet_keys *keys, uint64_t now_us)
{
	const struct queue_ops *ops = core->queue->ops;
	struct engine_host host = {
		.context = core,
		.send = send_batch,
		.tell_control = tell_control,
		.control_backlog = control_backlog,
		.chunk_acquire = ops->chunk_acquire ? chunk_acquire : NULL,
		.chunk_release = ops->chunk_release,
	};
	struct engine_config settings = {
		.core = index,
		.boot_id = core->boot_id,
		.max_rooms = share_of_core(config, config->dataplane.max_rooms),
		.max_seats = share_of_core(config, config->dataplane.max_players),
		.history_mb = share_of_core(config, config->dataplane.history_mb),
		.prefault = takes_memory_at_start(config),
		.keys = *keys,
		.counters = &core->queue->counters,
	};
	randombytes_buf(settings.entropy, sizeof settings.entropy);
	core->index = index;
	core->engine = engine_new(&settings, &host, now_us);
	sodium_memzero(&settings, sizeof settings);
	return core->engine;
}

void core_stop_engine(struct core *core, uint64_t now_us)
{
	engine_shut_down(core->engine, now_us);
	engine_free(core->engine);
	core->engine = NULL;
}

bool core_offer_keys(struct core *core, const struct fleet_keys *keys)
{
	struct fleet_keys *copy = malloc(sizeof *copy);
	if (!copy)
		return false;
	*copy = *keys;
	forget_keys(atomic_exchange(&core->new_keys, copy));
	return true;
}

bool core_open(struct core *core, struct queue *queue, struct error *error)
{
	core->queue = queue;
	return doorbell_open(&queue->doorbell, error) &&
	       byte_ring_open(&core->commands, COMMAND_RING_BYTES, error) &&
	       byte_ring_open(&core->reports, REPORT_RING_BYTES, error) &&
	       byte_ring_open(&core->deferred_events, DEFERRED_EVENTS_BYTES, error);
}

void core_close(struct core *core)
{
	if (core->queue)
		doorbell_close(&core->queue->doorbell);
	byte_ring_close(&core->commands);
	byte_ring_close(&core->reports);
	byte_ring_close(&core->deferred_events);
	forget_keys(atomic_exchange(&core->new_keys, NULL));
}
