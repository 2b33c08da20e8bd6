/* What stands between this host and a good relay, each with its fix. */
#pragma once

#include "nic-config/setup.h"

/* An error stops `apply`; a warning costs speed or steadiness. */
enum severity { SEVERITY_WARNING, SEVERITY_ERROR };

struct diagnostic {
	enum severity severity;
	const char *code;
	struct text problem, fix;
};

enum { DIAGNOSTICS_MAX = 64 };

struct diagnostics {
	unsigned count, errors;
	struct diagnostic list[DIAGNOSTICS_MAX];
};

void diagnostics_add(struct diagnostics *diagnostics, enum severity severity, const char *code,
		     struct text problem, struct text fix);

const char *iommu_fix(void);

/* The ports, their IOMMU groups, and the software that drives them. */
void check_ports(const struct setup *setup, struct diagnostics *diagnostics);

/* Cores, memory and the user. */
void check_machine(const struct setup *setup, struct diagnostics *diagnostics);
