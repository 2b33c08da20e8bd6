/* Preloaded, it makes a clock that stands still while the process is stopped. */
#include <dlfcn.h>
#include <stdint.h>
#include <time.h>

enum { NS_PER_S = 1000000000 };

int clock_gettime(clockid_t clock, struct timespec *now) /* NOLINT: libc's parameter names */
{
	static int64_t last_ns, hidden_ns;
	int (*real)(clockid_t, struct timespec *) = dlsym(RTLD_NEXT, "clock_gettime");
	int status = real(clock, now);
	int64_t now_ns = now->tv_sec * NS_PER_S + now->tv_nsec;
	if (last_ns && now_ns - last_ns > NS_PER_S)
		hidden_ns += now_ns - last_ns;
	last_ns = now_ns;
	now_ns -= hidden_ns;
	*now = (struct timespec){now_ns / NS_PER_S, now_ns % NS_PER_S};
	return status;
}
