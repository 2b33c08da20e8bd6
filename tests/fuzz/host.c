/*
 * What programs read from their host. An input is tried as a command line, with a word on each
 * line, and as each of the kernel's files and its dump of routes that tickrelay-nic reads.
 */
#include <ifaddrs.h>
#include <setjmp.h>

#include "common/flags.h"
#include "nic-config/machine.h"
#include "nic-config/traffic.h"
#include "protocol/numbers.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/scratch.h"

enum { WORDS_MAX = 32, SECONDS_MIN = 5, SECONDS_MAX = 3600, CORES_WANTED = 4 };

static jmp_buf exited;
static bool parsing;
static struct bytes routes;

_Noreturn void __real_exit(int status);
_Noreturn void __wrap_exit(int status);
unsigned __wrap_if_nametoindex(const char *name);
int __wrap_getifaddrs(struct ifaddrs **all);
ssize_t __wrap_send(int socket, const void *request, size_t size, int flags);
ssize_t __wrap_recv(int socket, void *dump, size_t size, int flags);

void __wrap_exit(int status)
{
	if (!parsing)
		__real_exit(status);
	REQUIRE(status == EXIT_SUCCESS || status == EXIT_USAGE);
	longjmp(exited, 1);
}

unsigned __wrap_if_nametoindex(const char *name)
{
	return *name != '\0';
}

int __wrap_getifaddrs(struct ifaddrs **all)
{
	*all = NULL;
	return 0;
}

ssize_t __wrap_send(int socket, const void *request, size_t size, int flags)
{
	(void)socket, (void)request, (void)flags;
	return (ssize_t)size;
}

ssize_t __wrap_recv(int socket, void *dump, size_t size, int flags)
{
	(void)socket, (void)flags;
	size = min(size, routes.size);
	memcpy(dump, routes.data, size);
	routes.size = 0;
	return (ssize_t)size;
}

static void parse(int count, char **words)
{
	bool json = false;
	const char *output = NULL;
	uint32_t seconds = SECONDS_MIN;
	const struct flag flags[] = {
		{"json", NULL, "", .on = &json},
		{"output", "FILE", "", .text = &output},
		{"seconds", "N", "", .number = &seconds, SECONDS_MIN, SECONDS_MAX},
		{0}};
	struct usage usage = {"tickrelay capture", count % 2 ? "ROOM" : NULL, "", .flags = flags};
	struct arguments arguments;

	flags_parse(&arguments, &usage, count, words);
	REQUIRE(seconds >= SECONDS_MIN && seconds <= SECONDS_MAX);
	REQUIRE(arguments.operand_count < (usage.operands ? (unsigned)count : 1));
}

static void parse_until_exit(int count, char **words)
{
	parsing = true;
	if (!setjmp(exited))
		parse(count, words);
	parsing = false;
}

static void try_command_line(struct bytes text)
{
	char *line = strndup((const char *)text.data, text.size), *rest = line;
	char *words[WORDS_MAX] = {"tickrelay"};
	int count = 1;
	while (rest && count < WORDS_MAX)
		words[count++] = strsep(&rest, "\n");
	parse_until_exit(count, words);
	free(line);
}

static void try_machine(struct bytes text)
{
	static const char *const FILES[] = {
		CPUS "/online",   CPUS "/isolated",  "/proc/meminfo",
		"/proc/net/snmp", "/proc/net/snmp6", CPUS "/cpu1/topology/thread_siblings_list"};
	struct error error;
	for (size_t i = 0; i < COUNT_OF(FILES); i++) {
		REQUIRE(folders_make_for(scratch_path(FILES[i]).text, &error));
		scratch_write(FILES[i], text);
	}
	struct core_list chosen = cores_choose(CORES_WANTED, -1);
	struct text listed = cores_format(&chosen), left = cores_left_to_host(&chosen);
	REQUIRE(chosen.count <= CORES_WANTED && !list_has_core(listed.chars, 0));
	for (unsigned i = 0; i < chosen.count; i++)
		REQUIRE(list_has_core(listed.chars, chosen.cpus[i]) &&
			!list_has_core(left.chars, chosen.cpus[i]));
	REQUIRE(memory_usable_mb() <= memory_total_mb(-1));
	udp_checksum_errors();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct scratch_path root;
	struct bytes text = {data, size};

	fuzz_hush();
	root = scratch_path("");
	host_set_root(root.text);
	try_command_line(text);
	try_machine(text);
	routes = text;
	traffic_through("eno1");
	return 0;
}
