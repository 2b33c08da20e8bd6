#include "gateway/quic/deadlines.h"

#include <stdlib.h>

enum { SCAN_EVERY_MS = 4 };

bool deadlines_init(struct deadlines *deadlines, uv_loop_t *loop, unsigned capacity,
		    deadline_due *due)
{
	*deadlines = (struct deadlines){.due = due,
					.at_ms = calloc(capacity, sizeof(uint64_t)),
					.owners = calloc(capacity, sizeof(struct deadline *))};
	return deadlines->at_ms && deadlines->owners && uv_timer_init(loop, &deadlines->scan) == 0;
}

/* From the end, since a removal moves the last one. */
static void scan(uv_timer_t *timer)
{
	struct deadlines *deadlines = (struct deadlines *)timer;
	uint64_t now_ms = uv_now(timer->loop);
	for (unsigned i = deadlines->count; i--;)
		if (deadlines->at_ms[i] <= now_ms)
			deadlines->due(deadlines->owners[i]);
}

void deadlines_add(struct deadlines *deadlines, struct deadline *deadline)
{
	if (!deadlines->count)
		uv_timer_start(&deadlines->scan, scan, SCAN_EVERY_MS, SCAN_EVERY_MS);
	deadline->index = deadlines->count++;
	deadlines->owners[deadline->index] = deadline;
	deadlines->at_ms[deadline->index] = UINT64_MAX;
}

void deadlines_remove(struct deadlines *deadlines, const struct deadline *deadline)
{
	unsigned index = deadline->index, last = --deadlines->count;
	deadlines->at_ms[index] = deadlines->at_ms[last];
	deadlines->owners[index] = deadlines->owners[last];
	deadlines->owners[index]->index = index;
	if (!deadlines->count)
		uv_timer_stop(&deadlines->scan);
}
