#include "rooms/lanes.h"

#include "protocol/datagram.h"
#include "protocol/record.h"

void lanes_tag(const struct tag_job *jobs, uint64_t *tags, unsigned count)
{
	for (unsigned i = 0; i < count; i++)
		tags[i] = tag_compute(jobs[i].key, jobs[i].data.data, jobs[i].data.size);
}

void lanes_digest(const struct digest_job *jobs, unsigned count)
{
	for (unsigned i = 0; i < count; i++)
		record_chain(jobs[i].next, jobs[i].previous, jobs[i].record);
}
