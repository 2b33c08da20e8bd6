#include "rooms/room/bundles.h"

struct open_bundle {
	struct outbound *packet;
	struct writer writer;
};

/* Only a gateway's newest bundle takes more, so that its datagrams keep their order. */
static struct open_bundle *find_space(struct open_bundle *open, unsigned count,
				      const struct peer *to, size_t size)
{
	while (count--)
		if (memcmp(&open[count].packet->to.address, &to->address, sizeof to->address) == 0)
			return bundle_has_space(&open[count].writer, size) ? &open[count] : NULL;
	return NULL;
}

static void drop_unused_bodies(struct send_batch *batch)
{
	uint16_t moved_to[SEND_BATCH_MAX], kept = 0;
	for (unsigned i = 0; i < batch->body_count; i++) {
		moved_to[i] = kept;
		if (batch->bodies[i].users)
			batch->bodies[kept++] = batch->bodies[i];
	}
	batch->body_count = kept;
	for (unsigned i = 0; i < batch->datagram_count; i++)
		if (batch->datagrams[i].body != NO_BODY)
			batch->datagrams[i].body = moved_to[batch->datagrams[i].body];
}

void bundles_pack(struct bundles *bundles, struct send_batch *batch)
{
	struct open_bundle open[SEND_BATCH_MAX];
	unsigned open_count = 0, kept = 0;
	for (unsigned i = 0; i < batch->datagram_count; i++) {
		struct outbound datagram = batch->datagrams[i];
		if (!datagram.to.route) {
			batch->datagrams[kept++] = datagram;
			continue;
		}
		struct body *body = datagram.body == NO_BODY ? NULL : &batch->bodies[datagram.body];
		size_t size = datagram.head_size + (body ? body->size : 0);
		struct open_bundle *bundle = find_space(open, open_count, &datagram.to, size);
		if (!bundle) {
			uint8_t *buffer = bundles->buffers[open_count];
			bundle = &open[open_count++];
			*bundle = (struct open_bundle){&batch->datagrams[kept++],
						       bundle_begin(buffer)};
			*bundle->packet = (struct outbound){datagram.to, buffer, 0, NO_BODY};
		}
		bundle_write_head(&bundle->writer, datagram.to.route, size);
		write_bytes(&bundle->writer, datagram.head, datagram.head_size);
		if (body) {
			write_bytes(&bundle->writer, body->slices[0].data, body->slices[0].size);
			write_bytes(&bundle->writer, body->slices[1].data, body->slices[1].size);
			body->users--;
		}
		bundle->packet->head_size = (uint16_t)writer_size(&bundle->writer);
	}
	batch->datagram_count = kept;
	if (open_count)
		drop_unused_bodies(batch);
}
