#include "client/c/base/frame_queue.h"

#include <assert.h>

enum { HEAD_BYTES = sizeof(struct queued_frame) };

uint8_t *frame_queue_append(struct frame_queue *queue, struct bytes entries)
{
	size_t offset = queue->written + HEAD_BYTES + queue->partial;
	if (offset + entries.size > sizeof queue->data)
		return NULL;
	queue->partial += entries.size;
	return memcpy(queue->data + offset, entries.data, entries.size);
}

void frame_queue_finish(struct frame_queue *queue, struct queued_frame frame)
{
	assert(queue->written + HEAD_BYTES + queue->partial <= sizeof queue->data);
	frame.size = (uint32_t)queue->partial;
	memcpy(queue->data + queue->written, &frame, sizeof frame);
	queue->written += HEAD_BYTES + queue->partial;
	queue->partial = 0;
}

void frame_queue_clear(struct frame_queue *queue)
{
	queue->written = queue->read;
	queue->partial = 0;
}

bool frame_queue_peek(const struct frame_queue *queue, struct queued_frame *frame)
{
	if (queue->read == queue->written)
		return false;
	memcpy(frame, queue->data + queue->read, sizeof *frame);
	return true;
}

struct bytes frame_queue_take(struct frame_queue *queue)
{
	assert(queue->read < queue->written);
	struct queued_frame frame = {0};
	frame_queue_peek(queue, &frame);
	queue->read += HEAD_BYTES + frame.size;
	return (struct bytes){queue->data + queue->read - frame.size, frame.size};
}

void frame_queue_compact(struct frame_queue *queue)
{
	/* Moving no more than has been read keeps the cost in proportion to the frames. */
	size_t unread = queue->written - queue->read;
	if (!queue->read || queue->read < unread)
		return;
	memmove(queue->data, queue->data + queue->read,
		unread + (queue->partial ? HEAD_BYTES + queue->partial : 0));
	queue->written = unread;
	queue->read = 0;
}
