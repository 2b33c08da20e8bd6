/* Items that go to Redis in one run of a script, since a run costs as much as ten items do. */
#pragma once

#include "control/redis/connection.h"

enum { BATCH_ITEMS_MAX = 256, BATCH_ITEM_VALUES_MAX = 6, BATCH_FULL_BYTES = 1024 * 1024 };

struct batch_item {
	const char *key; /* or NULL */
	const char **values;
	redis_replied *replied; /* given the item's share of the reply; may be NULL */
	void *context;
	/*
	 * Its one value is appended to that of an earlier item with the same key. One long value
	 * costs Redis a third less than many short ones.
	 */
	bool joins;
};

struct batch {
	/* Copies, which end with NULL. */
	const char *keys[BATCH_ITEMS_MAX + 1];
	const char *values[BATCH_ITEMS_MAX * BATCH_ITEM_VALUES_MAX + 1];
	unsigned key_count, value_count, item_count;
	size_t bytes, joined_sizes[BATCH_ITEMS_MAX];
	struct {
		redis_replied *replied;
		void *context;
	} waiters[BATCH_ITEMS_MAX];
};

void batch_add(struct batch *batch, const struct batch_item *item);
bool batch_is_full(const struct batch *batch);

/* Divides the reply evenly among the items of the batch in `context`, and frees that. */
redis_replied batch_finish;
