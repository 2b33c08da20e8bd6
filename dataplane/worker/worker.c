#include "dataplane/worker/worker.h"

#include <sodium.h>
#include <stdlib.h>

#include "dataplane/worker/capture.h"
#include "protocol/assert.h"

enum {
	COMMAND_RING_BYTES = IPC_BYTES_MAX,
	REPORT_RING_BYTES = 2 * IPC_BYTES_MAX,
	ANSWER_BYTES_MAX = IPC_BYTES_MAX,
	/* Violations and players' reports may fill only half of it. */
	DEFERRED_EVENTS_BYTES = 2 * DROPPABLE_BACKLOG_BYTES_MAX,
};

/* NULL unless a capture wants something of this worker. */
static struct capture *capture_of(struct worker *worker)
{
	return atomic_load_explicit(&worker->capture, memory_order_acquire);
}

static struct capture *poll_capture(struct worker *worker)
{
	struct capture *capture = capture_of(worker);
	if (__builtin_expect(!capture, 1) || capture_poll(capture, worker->engine, worker->index))
		return capture;
	atomic_store(&worker->capture, NULL);
	return NULL;
}

static bool receive_datagrams(struct worker *worker, struct capture *capture, uint64_t now_us)
{
	struct queue *queue = worker->queue;
	struct inbound_batch batch;
	batch.engine = worker->engine;
	batch.count = 0;
	if (!queue->ops->receive(queue, &batch, now_us))
		return false;
	assert_slow(batch.count <= RECEIVE_BATCH_MAX);
	if (capture)
		capture_received(capture, worker->engine, batch.datagrams, batch.count);
	if (batch.count)
		engine_receive(worker->engine, batch.datagrams, batch.count, now_us);
	if (queue->ops->release)
		queue->ops->release(queue);
	return true;
}

/* One command a turn, so that a flood of them can't make ticks late. */
static bool run_command(struct worker *worker, uint64_t now_us)
{
	if (!byte_ring_size(&worker->commands) ||
	    byte_ring_space(&worker->reports) < ANSWER_BYTES_MAX)
		return false;
	struct bytes message = byte_ring_peek(&worker->commands);
	struct ipc_header header;
	memcpy(&header, message.data, sizeof header);
	assert(header.size <= message.size); /* the ring holds only whole messages */
	message.size = header.size;
	engine_command(worker->engine, message, now_us);
	byte_ring_consume(&worker->commands, message.size);
	worker->must_wake_main = true;
	return true;
}

static void free_keys(struct fleet_keys *keys)
{
	if (keys)
		sodium_memzero(keys, sizeof *keys);
	free(keys);
}

static void take_new_keys(struct worker *worker)
{
	if (!atomic_load_explicit(&worker->new_keys, memory_order_relaxed))
		return;
	struct fleet_keys *keys = atomic_exchange(&worker->new_keys, NULL);
	engine_set_keys(worker->engine, keys);
	free_keys(keys);
}

bool worker_poll(struct worker *worker, uint64_t now_us)
{
	assert_slow(worker->engine);
	worker->queue->counters.polls++;
	take_new_keys(worker);
	bool worked = receive_datagrams(worker, poll_capture(worker), now_us);
	worked |= engine_advance(worker->engine, now_us);
	worked |= run_command(worker, now_us);
	return worked;
}

static void send_batch(void *context, const struct send_batch *batch)
{
	assert_slow(batch->datagram_count <= SEND_BATCH_MAX && batch->body_count <= SEND_BATCH_MAX);
	struct worker *worker = context;
	struct capture *capture = capture_of(worker);
	if (__builtin_expect(capture != NULL, 0))
		capture_sent(capture, worker->engine, batch);
	worker->queue->ops->send(worker->queue, batch);
}

/* The engine itself repeats all else that a new control needs, results too. */
static bool defer_event(struct worker *worker, struct bytes head, struct bytes tail)
{
	struct reader reader = reader_of(head.data, head.size);
	struct ipc_header header;
	struct ipc_event event;
	read_into(&reader, &header, sizeof header);
	read_into(&reader, &event, sizeof event);
	return header.type == IPC_EVENT && event.kind != EVENT_RESULT &&
	       byte_ring_push(&worker->deferred_events, head, tail);
}

static bool pass_on_deferred_events(struct worker *worker)
{
	struct bytes events = byte_ring_peek(&worker->deferred_events);
	if (events.size && !byte_ring_push(&worker->reports, events, (struct bytes){0}))
		return false;
	byte_ring_consume(&worker->deferred_events, events.size);
	return true;
}

static bool tell_control(void *context, struct bytes head, struct bytes tail)
{
	struct worker *worker = context;
	if (!atomic_load(&worker->control_listens))
		return defer_event(worker, head, tail);
	if (!pass_on_deferred_events(worker) || !byte_ring_push(&worker->reports, head, tail))
		return false;
	worker->must_wake_main = true;
	return true;
}

static size_t control_backlog(void *context)
{
	struct worker *worker = context;
	return byte_ring_size(&worker->reports) + byte_ring_size(&worker->deferred_events);
}

static struct chunk chunk_acquire(void *context)
{
	struct worker *worker = context;
	return worker->queue->ops->chunk_acquire(worker->queue);
}

bool worker_start_engine(struct worker *worker, unsigned index, const struct config *config,
			 const struct fleet_keys *keys, uint64_t now_us)
{
	assert(worker->queue && !worker->engine);
	const struct queue_ops *ops = worker->queue->ops;
	struct engine_host host = {
		.context = worker,
		.send = send_batch,
		.tell_control = tell_control,
		.control_backlog = control_backlog,
		.chunk_acquire = ops->chunk_acquire ? chunk_acquire : NULL,
		.chunk_release = ops->chunk_release,
	};
	struct engine_config settings = {
		.core = index,
		.boot_id = worker->boot_id,
		.max_rooms = share_of_core(config, config->dataplane.max_rooms),
		.max_seats = share_of_core(config, config->dataplane.max_players),
		.history_mb = share_of_core(config, config->dataplane.history_mb),
		.prefault = config_prefaults(config),
		.keys = *keys,
		.counters = &worker->queue->counters,
	};
	randombytes_buf(settings.entropy, sizeof settings.entropy);
	worker->index = index;
	worker->engine = engine_new(&settings, &host, now_us);
	sodium_memzero(&settings, sizeof settings);
	return worker->engine;
}

void worker_stop_engine(struct worker *worker, uint64_t now_us)
{
	assert(worker->engine);
	engine_shut_down(worker->engine, now_us);
	engine_free(worker->engine);
	worker->engine = NULL;
}

bool worker_offer_keys(struct worker *worker, const struct fleet_keys *keys)
{
	struct fleet_keys *copy = malloc(sizeof *copy);
	if (!copy)
		return false;
	*copy = *keys;
	free_keys(atomic_exchange(&worker->new_keys, copy));
	return true;
}

bool worker_open(struct worker *worker, struct queue *queue, struct error *error)
{
	worker->queue = queue;
	return wakeup_open(&queue->wakeup, error) &&
	       byte_ring_open(&worker->commands, COMMAND_RING_BYTES, error) &&
	       byte_ring_open(&worker->reports, REPORT_RING_BYTES, error) &&
	       byte_ring_open(&worker->deferred_events, DEFERRED_EVENTS_BYTES, error);
}

void worker_close(struct worker *worker)
{
	if (worker->queue)
		wakeup_close(&worker->queue->wakeup);
	byte_ring_close(&worker->commands);
	byte_ring_close(&worker->reports);
	byte_ring_close(&worker->deferred_events);
	free_keys(atomic_exchange(&worker->new_keys, NULL));
}
