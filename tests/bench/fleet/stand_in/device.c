#include "tests/bench/fleet/stand_in/device.h"

#include <stdlib.h>

/* There is one queue, and its struct is the socket device's own. */
static const struct queue_ops *socket_ops;
static struct players *attached_players;

static void send_batch(struct queue *queue, const struct send_batch *batch)
{
	if (!players_receive(attached_players, batch))
		socket_ops->send(queue, batch);
}

static struct chunk chunk_acquire(struct queue *queue)
{
	(void)queue;
	void *data = aligned_alloc(CACHE_LINE_BYTES, LOG_PAGE_BYTES);
	return (struct chunk){data, data};
}

static void chunk_release(void *context, void *handle)
{
	(void)context;
	free(handle);
}

void device_attach_players(struct queue *queue, struct players *players)
{
	static struct queue_ops ops;
	assert(!socket_ops);
	socket_ops = queue->ops;
	attached_players = players;
	ops = *socket_ops;
	ops.send = send_batch;
	ops.chunk_acquire = chunk_acquire;
	ops.chunk_release = chunk_release;
	queue->ops = &ops;
}
