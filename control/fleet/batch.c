#include "control/fleet/batch.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "control/base/memory.h"

static void add_words(struct batch *batch, const struct batch_item *item)
{
	if (item->key)
		batch->keys[batch->key_count++] = must(strdup(item->key));
	for (unsigned i = 0; item->values[i]; i++) {
		assert(i < BATCH_ITEM_VALUES_MAX);
		batch->values[batch->value_count++] = must(strdup(item->values[i]));
		batch->bytes += strlen(item->values[i]);
	}
}

static void join(struct batch *batch, const char *key, const char *value)
{
	unsigned at = 0;
	while (at < batch->key_count && strcmp(batch->keys[at], key) != 0)
		at++;
	if (at == batch->key_count)
		add_words(batch, &(struct batch_item){key, .values = WORDS("")});

	size_t before = batch->joined_sizes[at], size = strlen(value);
	char *joined = must(realloc((void *)batch->values[at], before + size + 1));
	memcpy(joined + before, value, size + 1);
	batch->values[at] = joined;
	batch->joined_sizes[at] += size;
	batch->bytes += size;
}

void batch_add(struct batch *batch, const struct batch_item *item)
{
	assert(!batch_is_full(batch));
	if (item->joins)
		join(batch, item->key, item->values[0]);
	else
		add_words(batch, item);
	batch->waiters[batch->item_count].replied = item->replied;
	batch->waiters[batch->item_count++].context = item->context;
}

bool batch_is_full(const struct batch *batch)
{
	return batch->item_count == BATCH_ITEMS_MAX || batch->bytes >= BATCH_FULL_BYTES;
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
