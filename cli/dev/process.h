/* A child process that Ctrl-C does not reach, and that never outlives this one. */
#pragma once

#include "cli/dev/folder.h"

struct process {
	pid_t pid; /* 0 unless it runs */
	struct dev_path log;
};

/* `words` ends with NULL. The first is a path, or is looked for in PATH. */
void process_start(struct process *process, const char *const *words, struct dev_path log);

/* Starts tickrelay-`part`, which is installed beside this program or built with it. */
void process_start_part(struct process *process, const char *part, const char *node);

/* Sends the signal if it runs, and waits for its end. It is killed if that takes long. */
void process_stop(struct process *process, int signal);

/* True once, when it has ended by itself, with what wait() gives. */
bool process_has_ended(struct process *process, int *status);

void process_print_log(const struct process *process);
