/* Receiving the snapshot that a connection starts from. */
#include <assert.h>
#include <stdlib.h>

#include "client/c/core/client.h"

bool download_begin(struct download *download, uint32_t frame, uint32_t size)
{
	*download =
		(struct download){malloc(size), size, frame, piece_count(size), .fingerprint = 0};
	return download->data;
}

void download_drop(struct download *download)
{
	free(download->data);
	download->data = NULL;
}

/* The snapshot stands in for every frame up to its own, given to the game or not. */
static void finish(tickrelay_client *client)
{
	struct download *download = &client->connection.download;
	frame_queue_clear(client->frames);
	download_drop(&client->pending.snapshot);
	client->fingerprint = download->fingerprint =
		fingerprint_of(client->connection.welcome.anchor);
	client->pending.snapshot = *download;
	download->data = NULL;
	client->connection.snapshot_unconfirmed = true;
	client->has_position = true;
	client->next_frame = download->frame + 1;
}

void download_take_piece(tickrelay_client *client, const struct piece *piece)
{
	struct download *download = &client->connection.download;
	if (piece->stream != STREAM_SNAPSHOT || piece->frame != download->frame ||
	    piece->total_size != download->size)
		return;
	client_answer_soon(client);
	if (!download->data || bit_test(download->arrived, piece->index))
		return;
	assert((size_t)piece->index * PIECE_BYTES + piece->data.size <= download->size);
	bit_set(download->arrived, piece->index);
	memcpy(download->data + (size_t)piece->index * PIECE_BYTES, piece->data.data,
	       piece->data.size);
	if (!--download->pieces_missing)
		finish(client);
}
