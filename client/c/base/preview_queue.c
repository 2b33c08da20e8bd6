#include "client/c/base/preview_queue.h"

#include "protocol/numbers.h"

enum { GUESS_ERROR_FRAMES_MAX = 256 };

static bool read_pair(struct reader *pairs, struct preview *preview)
{
	preview->frame = read_u32(pairs);
	return entry_read(pairs, &preview->input);
}

/* A seat's next holder starts its sequences again, and a player may only guess a frame. */
static bool is_after(struct preview_id id, struct preview_id newest, bool is_direct)
{
	if (!newest.next_frame)
		return true;
	return is_direct || id.next_frame == newest.next_frame
		       ? distance16(id.sequence, newest.sequence) > 0
		       : id.next_frame > newest.next_frame;
}

static bool is_same(struct preview_id id, struct preview_id guess)
{
	return guess.next_frame && id.sequence == guess.sequence &&
	       id.next_frame < (uint64_t)guess.next_frame + GUESS_ERROR_FRAMES_MAX;
}

static bool append(struct preview_queue *queue, const struct preview *preview)
{
	struct writer writer =
		writer_of(queue->pairs + queue->written, sizeof queue->pairs - queue->written);
	write_u32(&writer, preview->frame);
	entry_write(&writer, &preview->input);
	queue->written += writer.failed ? 0 : writer_size(&writer);
	return !writer.failed;
}

void preview_queue_add(struct preview_queue *queue, struct reader *pairs, bool is_direct)
{
	for (struct preview preview; read_pair(pairs, &preview);) {
		unsigned seat = preview.input.seat;
		struct preview_id id = {preview.frame + 1, preview.input.sequence};
		if (preview.input.kind != ENTRY_INPUT || seat >= PREVIEW_ACTORS_MAX ||
		    !is_after(id, queue->newest[seat], is_direct))
			continue;
		struct preview_id *direct = &queue->direct[seat][id.sequence % PREVIEWS_REMEMBERED];
		if (!is_same(id, *direct) && !append(queue, &preview))
			return;
		*(is_direct ? direct : &queue->newest[seat]) = id;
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
