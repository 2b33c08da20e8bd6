/* Under the gateway's filter, against a server of the test's own on loopback. */
#include "gateway/syscall_filter.h"

#include <errno.h>
#include <netinet/in.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cmocka.h>

static int install(void **state)
{
	struct error error;
	(void)state;
	return syscall_filter_install(&error) ? 0 : -1;
}

static int open_server(int type, struct sockaddr_in *name)
{
	socklen_t size = sizeof *name;
	int server = socket(AF_INET, type, 0);
	*name = (struct sockaddr_in){AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
	assert_int_equal(bind(server, (struct sockaddr *)name, size), 0);
	assert_int_equal(getsockname(server, (struct sockaddr *)name, &size), 0);
	return server;
}

static void assert_refused(long result)
{
	assert_int_equal(result, -1);
	assert_int_equal(errno, EPERM);
}

static void no_call_opens_a_connection(void **state)
{
	(void)state;
	struct sockaddr_in name;
	int server = open_server(SOCK_STREAM, &name), client = socket(AF_INET, SOCK_STREAM, 0);
	struct mmsghdr message = {.msg_hdr = {.msg_name = &name, .msg_namelen = sizeof name}};
	int flags = MSG_FASTOPEN | MSG_NOSIGNAL;

	assert_int_equal(listen(server, 1), 0);
	assert_refused(connect(client, (struct sockaddr *)&name, sizeof name));
	assert_refused(sendto(client, "x", 1, flags, (struct sockaddr *)&name, sizeof name));
	assert_refused(sendmsg(client, &message.msg_hdr, flags));
	assert_refused(sendmmsg(client, &message, 1, flags));
	assert_refused(syscall(SYS_io_uring_setup, 1, NULL));
	close(client);
	close(server);
}

static void datagrams_pass(void **state)
{
	(void)state;
	struct sockaddr_in name;
	int server = open_server(SOCK_DGRAM, &name);
	struct mmsghdr message = {.msg_hdr = {.msg_name = &name, .msg_namelen = sizeof name}};

	assert_int_equal(sendto(server, "x", 1, 0, (struct sockaddr *)&name, sizeof name), 1);
	assert_int_equal(sendmsg(server, &message.msg_hdr, MSG_NOSIGNAL), 0);
	assert_int_equal(sendmmsg(server, &message, 1, 0), 1);
	close(server);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_call_opens_a_connection),
		cmocka_unit_test(datagrams_pass),
	};
	if (getenv("MESON_EXE_WRAPPER")) {
		puts("skipped: an emulator makes the system calls, and takes no filter");
		return 77;
	}
	return cmocka_run_group_tests(tests, install, NULL);
}
