/* DPDK 22.11 counts the events of a bus's devices as experimental. */
#define ALLOW_EXPERIMENTAL_API

#include "dataplane/dpdk/failures.h"

#include <net/if.h>
#include <rte_timer.h>

#define REMOVED "was removed"

static const struct {
	enum rte_eth_event_type type;
	const char *words;
} EVENTS[] = {
	{RTE_ETH_EVENT_INTR_RESET, "was reset"},
	{RTE_ETH_EVENT_INTR_RMV, REMOVED},
	{RTE_ETH_EVENT_RECOVERY_FAILED, "did not recover from an error"},
};

static int on_port_event(uint16_t id, enum rte_eth_event_type type, void *context, void *detail)
{
	struct dpdk_port *port = context;
	(void)id, (void)detail;
	for (size_t i = 0; i < RTE_DIM(EVENTS); i++)
		if (EVENTS[i].type == type)
			atomic_store(&port->failure, EVENTS[i].words);
	return 0;
}

/* The kernel asks for a device back from VFIO, and waits until it has it. */
static void on_bus_event(const char *name, enum rte_dev_event_type type, void *context)
{
	struct dpdk_port *port = context;
	(void)name;
	if (type == RTE_DEV_EVENT_REMOVE)
		atomic_store(&port->failure, REMOVED);
}

void port_watch_failures(struct dpdk_port *port)
{
	for (unsigned i = 0; i < port->member_count; i++)
		for (size_t j = 0; j < RTE_DIM(EVENTS); j++)
			rte_eth_dev_callback_register(port->members[i].id, EVENTS[j].type,
						      on_port_event, port);
	rte_dev_event_callback_register(NULL, on_bus_event, port);
}

void port_ignore_failures(struct dpdk_port *port)
{
	for (unsigned i = 0; i < port->member_count; i++)
		for (size_t j = 0; j < RTE_DIM(EVENTS); j++)
			rte_eth_dev_callback_unregister(port->members[i].id, EVENTS[j].type,
							on_port_event, port);
	rte_dev_event_callback_unregister(NULL, on_bus_event, port);
}

const char *port_failure(struct dpdk_port *port)
{
	char name[IF_NAMESIZE];
	/* ENA's own watchdog is a timer, and only that finds a device in need of a reset. */
	rte_timer_manage();
	for (unsigned i = 0; i < port->member_count; i++) {
		unsigned borrowed = port->members[i].interface_index;
		if (borrowed && !if_indextoname(borrowed, name) && errno == ENXIO)
			return REMOVED;
	}
	return atomic_load(&port->failure);
}
