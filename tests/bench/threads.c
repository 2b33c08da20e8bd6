#include "tests/bench/threads.h"

#include <unistd.h>

#include "tests/unit/dataplane/rig.h"

enum { EXIT_SKIPPED = 77 }; /* as Meson knows it */

static cpu_set_t unused;

static cpu_set_t take_processor(void)
{
	int cpu = CPU_SETSIZE - 1;
	while (cpu >= 0 && !CPU_ISSET(cpu, &unused))
		cpu--;
	if (cpu < 0) {
		fprintf(stderr, "this run needs two processors\n");
		_exit(EXIT_SKIPPED);
	}
	cpu_set_t taken;
	CPU_ZERO(&taken);
	CPU_SET(cpu, &taken);
	CPU_CLR(cpu, &unused);
	return taken;
}

void pin_first_thread(void)
{
	REQUIRE(sched_getaffinity(0, sizeof unused, &unused) == 0);
	cpu_set_t cpu = take_processor();
	REQUIRE(sched_setaffinity(0, sizeof cpu, &cpu) == 0);
}

pthread_t start_second_thread(void *(*run)(void *), void *argument)
{
	cpu_set_t cpu = take_processor();
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setaffinity_np(&attributes, sizeof cpu, &cpu);
	pthread_t thread;
	REQUIRE(pthread_create(&thread, &attributes, run, argument) == 0);
	pthread_attr_destroy(&attributes);
	return thread;
}
