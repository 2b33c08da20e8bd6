#include "client/c/base/preview_queue.h"

#include "protocol/numbers.h"

enum { GUESS_FRAMES_MAX = 256 };

static bool read_pair(struct reader *pairs, struct preview *preview)
{
	preview->frame = read_u32(pairs);
	return entry_read(pairs, &preview->input);
}

static bool is_new(const struct preview_queue *queue, const struct preview *preview)
{
	uint32_t next_frame = queue->newest[preview->input.seat].next_frame;
	int ahead =
		distance16(preview->input.sequence, queue->newest[preview->input.seat].sequence);
	/* Much later, a sequence that goes back is that of the seat's next holder. */
	if (queue->come_twice && next_frame &&
	    preview->frame < (uint64_t)next_frame + GUESS_FRAMES_MAX)
		return ahead > 0;
	return preview->frame >= next_frame || (preview->frame + 1 == next_frame && ahead > 0);
}

void preview_queue_add(struct preview_queue *queue, struct reader *pairs)
{
	for (struct preview preview; read_pair(pairs, &preview);) {
		if (preview.input.kind != ENTRY_INPUT || preview.input.seat >= PREVIEW_ACTORS_MAX ||
		    !is_new(queue, &preview))
			continue;
		struct writer writer = writer_of(queue->pairs + queue->written,
						 sizeof queue->pairs - queue->written);
		write_u32(&writer, preview.frame);
		entry_write(&writer, &preview.input);
		if (writer.failed)
			return;
		queue->written += writer_size(&writer);
		queue->newest[preview.input.seat].next_frame = preview.frame + 1;
		queue->newest[preview.input.seat].sequence = preview.input.sequence;
	}
}

bool preview_queue_take(struct preview_queue *queue, uint32_t first_frame, struct preview *preview)
{
	struct reader pairs = reader_of(queue->pairs + queue->read, queue->written - queue->read);
	while (reader_left(&pairs) && read_pair(&pairs, preview)) {
		queue->read = (size_t)(pairs.at - queue->pairs);
		if (preview->frame >= first_frame)
			return true;
	}
	queue->read = queue->written = 0;
	return false;
}
