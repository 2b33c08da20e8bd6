/* What stands between this host and a good relay, each with its mend. */
#pragma once

#include "nic-config/setup.h"

/* An error stops `apply`; a warning costs speed or steadiness. */
enum severity { SEVERITY_WARNING, SEVERITY_ERROR };

struct finding {
	enum severity severity;
	const char *code;
	struct text problem, mend;
};

enum { FINDINGS_MAX = 64 };

struct findings {
	unsigned count, errors;
	struct finding list[FINDINGS_MAX];
};

void findings_add(struct findings *findings, enum severity severity, const char *code,
		  struct text problem, struct text mend);

/* The ports, their IOMMU groups, and the software that drives them. */
void check_ports(const struct setup *setup, struct findings *findings);

/* Cores, memory and the user. */
void check_machine(const struct setup *setup, struct findings *findings);
