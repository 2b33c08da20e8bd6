#include "cli/dev/process.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "control/base/clock.h"
#include "control/base/memory.h"
#include "protocol/limits.h"

enum { STOP_MS = 5000, STOP_POLL_US = 5 * US_PER_MS, EXIT_NOT_STARTED = 127 };

static _Noreturn void exec_child(const char *const *words, const char *log, pid_t parent)
{
	sigset_t none;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	setsid();
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	int output = open(log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
	if (getppid() == parent &&
	    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) >= 0 &&
	    dup2(output, STDOUT_FILENO) >= 0 && dup2(output, STDERR_FILENO) >= 0)
		execvp(words[0], (char *const *)words);
	dprintf(STDERR_FILENO, "%s: %s; install it, or build the whole project\n", words[0],
		strerror(errno));
	_exit(EXIT_NOT_STARTED);
}

void process_start(struct process *process, const char *const *words, struct dev_path log)
{
	pid_t parent = getpid();
	*process = (struct process){fork(), log};
	if (process->pid == 0)
		exec_child(words, log.text, parent);
	if (process->pid < 0) {
		perror("tickrelay dev: fork");
		exit(EXIT_FAILURE);
	}
}

void process_start_part(struct process *process, const char *part, const char *node)
{
	/* Not realpath(), which fails once the program has been rebuilt. */
	char self[PATH_MAX] = "";
	const char *folder =
		readlink("/proc/self/exe", self, sizeof self - 1) > 0 ? dirname(self) : ".";
	char *installed = allocate_text("%s/tickrelay-%s", folder, part);
	char *built = allocate_text("%s/../%s/tickrelay-%s", folder, part, part);
	struct dev_path settings = dev_path("%s/tickrelay.conf", node);

	process_start(process,
		      (const char *[]){access(built, X_OK) == 0 ? built : installed, "--config",
				       settings.text, NULL},
		      dev_path("%s/%s.log", node, part));
	free(built);
	free(installed);
}

bool process_has_ended(struct process *process, int *status)
{
	if (!process->pid || waitpid(process->pid, status, WNOHANG) == 0)
		return false;
	process->pid = 0;
	return true;
}

void process_stop(struct process *process, int signal)
{
	uint64_t kill_at_ms = monotonic_ms() + STOP_MS;
	if (process->pid)
		kill(process->pid, signal);
	while (process->pid && !process_has_ended(process, NULL)) {
		if (monotonic_ms() >= kill_at_ms)
			kill(process->pid, SIGKILL);
		usleep(STOP_POLL_US);
	}
}

void process_print_log(const struct process *process)
{
	char line[1024];
	FILE *log = fopen(process->log.text, "re");
	if (!log)
		return;
	while (fgets(line, sizeof line, log))
		fputs(line, stderr);
	fclose(log);
}
