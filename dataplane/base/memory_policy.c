#include "dataplane/base/memory_policy.h"

#include <numa.h>

void memory_policy_local(void)
{
	if (numa_available() == 0)
		numa_set_localalloc();
}

void memory_policy_near(unsigned cpu)
{
	if (numa_available() == 0 && numa_max_node() > 0)
		numa_set_preferred(numa_node_of_cpu((int)cpu));
}
