#include "control/fleet/batch.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "control/base/memory.h"

enum { BYTES_MAX = 1024 * 1024 };

void batch_add(struct batch *batch, const struct batch_item *item)
{
	assert(!batch_is_full(batch));
	if (item->key)
		batch->keys[batch->key_count++] = must(strdup(item->key));
	for (unsigned i = 0; item->values[i]; i++) {
		assert(i < BATCH_ITEM_VALUES_MAX);
		batch->values[batch->value_count++] = must(strdup(item->values[i]));
		batch->bytes += strlen(item->values[i]);
	}
	batch->waiters[batch->item_count].replied = item->replied;
	batch->waiters[batch->item_count++].context = item->context;
}

bool batch_is_full(const struct batch *batch)
{
	return batch->item_count == BATCH_ITEMS_MAX || batch->bytes >= BYTES_MAX;
}

static void free_words(const char **words)
{
	for (; *words; words++)
		free((void *)*words);
}

void batch_finish(void *context, const redisReply *reply)
{
	struct batch *batch = context;
	redisReply share = {.type = REDIS_REPLY_ARRAY,
			    .elements = reply ? reply->elements / batch->item_count : 0};

	for (unsigned i = 0; i < batch->item_count; i++) {
		if (share.elements)
			share.element = reply->element + i * share.elements;
		if (batch->waiters[i].replied)
			batch->waiters[i].replied(batch->waiters[i].context, reply ? &share : NULL);
	}
	free_words(batch->keys);
	free_words(batch->values);
	free(batch);
}
