#include "gateway/workers.h"

#include <sched.h>
#include <stdlib.h>

#include "common/log.h"
#include "gateway/core/forward.h"
#include "gateway/quic/quic_port.h"
#include "gateway/tcp/accept.h"
#include "gateway/tcp/listener.h"
#include "gateway/tcp/websocket.h"

/*
 * Waking for each datagram costs more than forwarding it. So a thread that is busy makes each turn
 * last a while, and handles in batches what has come meanwhile.
 */
enum { BUSY_DATAGRAMS_PER_S = 4000, BUSY_TURN_NS = 500000 };

struct thread {
	struct gateway_worker *worker;
	pthread_t id;
	struct listener listener;
	uv_timer_t housekeeping;
	uv_prepare_t before_waiting;
	bool is_busy;
	uint64_t forwarded, turn_began_ns;
};

static struct thread threads[GATEWAY_THREADS_MAX];

unsigned workers_wanted(const struct config *config)
{
	cpu_set_t allowed;
	int cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
	return config->gateway.threads ?: (unsigned)min((unsigned)cpus, GATEWAY_THREADS_MAX);
}

static void follow_targets(struct gateway_worker *worker)
{
	pthread_mutex_lock(&worker->gateway->lock);
	targets_exchange(&worker->gateway->targets, &worker->targets);
	pthread_mutex_unlock(&worker->gateway->lock);
	worker->target_count = worker->targets.count;
}

static void on_housekeeping_due(uv_timer_t *timer)
{
	struct thread *thread = timer->data;
	struct gateway_worker *worker = thread->worker;
	uint64_t forwarded = worker->counters.up_datagrams + worker->counters.down_datagrams;
	thread->is_busy = (forwarded - thread->forwarded) * (MS_PER_S / HOUSEKEEPING_MS) >
			  BUSY_DATAGRAMS_PER_S;
	thread->forwarded = forwarded;
	worker->alive_ms = uv_now(&worker->loop);
	follow_targets(worker);
	connections_sweep(worker);
	if (worker->gateway->stopping && LIST_EMPTY(&worker->connections))
		uv_stop(&worker->loop);
}

static void end_turn(uv_prepare_t *before_waiting)
{
	struct thread *thread = before_waiting->data;
	udp_port_flush(&thread->worker->nodes);
	if (thread->worker->quic)
		udp_port_flush(&thread->worker->quic->server.udp);
	if (!thread->is_busy)
		return;
	uint64_t lasted_ns = uv_hrtime() - thread->turn_began_ns;
	if (lasted_ns < BUSY_TURN_NS)
		nanosleep(&(struct timespec){.tv_nsec = (long)(BUSY_TURN_NS - lasted_ns)}, NULL);
	thread->turn_began_ns = uv_hrtime();
}

static bool open_ports(struct thread *thread, struct error *error)
{
	struct gateway_worker *worker = thread->worker;
	const struct config *config = worker->config;
	bool has_quic = config->gateway.webtransport && worker->gateway->certificate;
	thread->listener =
		(struct listener){CONFIG_gateway_bind, &config->gateway.bind, accept_client, worker,
				  .shares_port = worker->index > 0};
	return forward_start(worker, error) && websocket_start(worker, error) &&
	       listener_start(&thread->listener, &worker->loop, config, error) &&
	       (!has_quic || quic_port_start(worker, error));
}

static bool prepare(struct thread *thread, struct error *error)
{
	uv_loop_t *loop = &thread->worker->loop;
	int failure = uv_loop_init(loop);
	if (failure)
		return fail(error, "libuv did not start: %s", uv_strerror(failure));
	follow_targets(thread->worker);
	thread->housekeeping.data = thread->before_waiting.data = thread;
	uv_timer_init(loop, &thread->housekeeping);
	uv_timer_start(&thread->housekeeping, on_housekeeping_due, 0, HOUSEKEEPING_MS);
	uv_prepare_init(loop, &thread->before_waiting);
	uv_prepare_start(&thread->before_waiting, end_turn);
	return open_ports(thread, error);
}

static void *run(void *worker)
{
	uv_run(&((struct gateway_worker *)worker)->loop, UV_RUN_DEFAULT);
	return NULL;
}

bool workers_start(struct gateway *gateway, struct error *error)
{
	static struct gateway_worker workers[GATEWAY_THREADS_MAX];
	gateway->workers = workers;
	gateway->worker_count = workers_wanted(&gateway->config);
	for (unsigned i = 0; i < gateway->worker_count; i++) {
		threads[i].worker = &workers[i];
		workers[i].gateway = gateway;
		workers[i].config = &gateway->config;
		workers[i].index = i;
		if (!prepare(&threads[i], error))
			return false;
	}
	if (udp_port_buffer_bytes(&workers->nodes) < UDP_BUFFER_BYTES)
		log_warning(
			"the kernel caps a socket's buffer at %d KB, so bursts may be lost; run "
			"sysctl net.core.rmem_max=%d",
			udp_port_buffer_bytes(&workers->nodes) / 1024, UDP_BUFFER_BYTES);
	for (unsigned i = 0; i < gateway->worker_count; i++) {
		int failure = pthread_create(&threads[i].id, NULL, run, &workers[i]);
		if (failure)
			return fail(error, "cannot start a thread: %s", strerror(failure));
	}
	return true;
}

bool workers_ran_since(const struct gateway *gateway, uint64_t since_ms)
{
	for (unsigned i = 0; i < gateway->worker_count; i++)
		if (gateway->workers[i].alive_ms < since_ms)
			return false;
	return true;
}

void workers_stop(struct gateway *gateway)
{
	for (unsigned i = 0; i < gateway->worker_count; i++)
		pthread_join(threads[i].id, NULL);
}
