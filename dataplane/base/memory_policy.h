/*
 * Which NUMA node the calling thread's new memory comes from. Threads that it starts inherit this.
 * Any policy of a thread's own also keeps it from the kernel's automatic balancing, which would
 * unmap a core's pages again and again to see who touches them.
 */
#pragma once

/* The node of the CPU that first touches it. */
void memory_policy_local(void);

void memory_policy_near(unsigned cpu);
