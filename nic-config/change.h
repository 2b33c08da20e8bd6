/* One thing about the host that `apply` sets, and that can be read and set back. */
#pragma once

#include "nic-config/host.h"

/* The value of what is absent, such as the driver of an unbound port. */
#define NONE "none"

/* In the order in which they are made. */
enum change_kind {
	CHANGE_HUGEPAGES,  /* of a NUMA node: their count */
	CHANGE_DRIVER,     /* of a port */
	CHANGE_OWNER,      /* of a port's VFIO group: a user */
	CHANGE_MTU,        /* of an interface */
	CHANGE_QUEUES,     /* of an interface: how many it receives on */
	CHANGE_LINK,       /* of an interface: up or down */
	CHANGE_PRIVILEGES, /* of the dataplane's unit: capabilities, separated by commas */
	CHANGE_KIND_COUNT,
};

struct change {
	enum change_kind kind;
	struct text target, before, after;
	struct text ids, mac; /* of a port, since new hardware can move PCI addresses */
};

enum { CHANGES_MAX = 48 };

struct changes {
	unsigned count;
	struct change list[CHANGES_MAX];
};

struct change_method {
	const char *name;
	struct text (*get)(const char *target);
	bool (*set)(const char *target, const char *value, struct error *error);
};

extern const struct change_method CHANGE_METHODS[CHANGE_KIND_COUNT];

/* NULL if there is none. */
const struct change *changes_find(const struct changes *changes, enum change_kind kind,
				  const char *target);
