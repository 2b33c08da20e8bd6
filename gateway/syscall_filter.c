#include "gateway/syscall_filter.h"

#include <endian.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "common/array.h"

enum { LOW_HALF_AT = BYTE_ORDER == LITTLE_ENDIAN ? 0 : 4 };

/* clang-format off */
#define LOAD(offset) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset)
#define SKIP_UNLESS(test, value, count) BPF_JUMP(BPF_JMP | (test) | BPF_K, value, 0, count)
#define REFUSE BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM)
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

#define REFUSE_CALL(call) SKIP_UNLESS(BPF_JEQ, call, 1), REFUSE
#define REFUSE_FAST_OPEN(call, flags_argument) \
	SKIP_UNLESS(BPF_JEQ, call, 4), \
	LOAD(offsetof(struct seccomp_data, args[flags_argument]) + LOW_HALF_AT), \
	SKIP_UNLESS(BPF_JSET, MSG_FASTOPEN, 1), REFUSE, ALLOW
/* clang-format on */

/*
 * A send with MSG_FASTOPEN connects too, and a unit's filter cannot look at flags. The calls of
 * other architectures are left to the unit's SystemCallArchitectures=.
 */
bool syscall_filter_install(struct error *error)
{
	struct sock_filter rules[] = {
		LOAD(offsetof(struct seccomp_data, nr)),
		REFUSE_CALL(SYS_connect),
		REFUSE_CALL(SYS_io_uring_setup),
		REFUSE_FAST_OPEN(SYS_sendto, 3),
		REFUSE_FAST_OPEN(SYS_sendmsg, 2),
		REFUSE_FAST_OPEN(SYS_sendmmsg, 3),
		ALLOW,
	};
	struct sock_fprog filter = {COUNT_OF(rules), rules};
	return (prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0 &&
		prctl(PR_SET_SECCOMP, (long)SECCOMP_MODE_FILTER, &filter) == 0) ||
	       fail(error,
		    "cannot forbid the gateway to open connections: %s; use a kernel with seccomp "
		    "filters, or give Redis a password",
		    strerror(errno));
}
