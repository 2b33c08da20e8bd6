#include "common/config.h"

#include <string.h>
#include <uchar.h>
#include <unistd.h>

#include "tests/unit/common/scratch.h"

#define TAP "[dataplane]\ndevice = tap:t0\naddress = 10.0.0.2/24\n"

static struct config config;
static struct error error;

static bool load(const char *text, enum config_use use)
{
	scratch_write(text);
	return config_load(&config, SCRATCH_FILE, use, &error);
}

static void must_load(const char *text, enum config_use use)
{
	if (!load(text, use))
		fail_msg("%s", error.text);
}

static void assert_address(struct address address, const char *expected)
{
	char text[ADDRESS_TEXT_BYTES];
	assert_string_equal(address_format(&address, text), expected);
}

static void a_full_file_loads(void **state)
{
	(void)state;
	must_load("[node]\nname = relay-1\nrun_dir = /run/x\n# a comment\nsecret_file = /etc/k\n\n"
		  "[dataplane]\ndevice = 3B:00.0\ncores = 2-5, 9\naddress = 203.0.113.10/24\n"
		  "udp_port = 7800\nhugepages = no\nsteering = ring\nchecksum_offload = no\n"
		  "[redis]\nfleet = eu\n[status]\nlisten = [::1]:81\n[replays]\nenabled = OFF\n",
		  CONFIG_FOR_CONTROL);
	assert_string_equal(config.node.name, "relay-1");
	assert_string_equal(config.node.secret_file, "/etc/k");
	assert_int_equal(config.dataplane.device.kind, DEVICE_PCI);
	assert_string_equal(config.dataplane.device.name, "0000:3b:00.0");
	assert_int_equal(config.dataplane.cores.count, 5);
	assert_memory_equal(config.dataplane.cores.cpus, ((uint16_t[]){2, 3, 4, 5, 9}), 10);
	assert_int_equal(config.dataplane.address.prefix, 24);
	assert_address(config_public_address(&config), "203.0.113.10:7800");
	assert_false(config.dataplane.hugepages || config.dataplane.checksum_offload);
	assert_int_equal(config.dataplane.steering, STEERING_CHOICE_RING);
	assert_string_equal(config.redis.fleet, "eu");
	assert_address(config.status.listen, "[::1]:81");
	assert_false(config.replays.enabled);
}

static void a_program_requires_only_what_it_needs(void **state)
{
	(void)state;
	must_load("", CONFIG_FOR_CLI);
	assert_string_equal(config.redis.url.shown, "redis://127.0.0.1:6379");
	must_load("", CONFIG_FOR_CONTROL);
	assert_true(config.node.name[0]);
	must_load("[dataplane]\ndevice = socket\naddress = 127.0.0.1", CONFIG_FOR_DATAPLANE);
	assert_int_equal(config.dataplane.cores.count, 1);
	must_load("[dataplane]\ndevice = socket\naddress = 0.0.0.0\npublic_address = 192.0.2.1",
		  CONFIG_FOR_DATAPLANE);
	assert_address(config_public_address(&config), "192.0.2.1:7700");
}

static void files_may_be_written_as_people_write_them(void **state)
{
	(void)state;
	static const char *const SPELLINGS[] = {
		"\xef\xbb\xbf[node]\r\nrun_dir = /r\r\nname = a\r\n",
		"[node]\rname = a\r",
		"  [ Node ]  # ours\n\trun_dir=/r\n\tNAME\t=\ta\t\n",
		"[node]\nname = a # the first\n",
		"[node]\nname = a ; the first\n",
		"[node]\nname = \"a\" # the \"first\"\n",
		"; old\n[node]\nname: 'a'",
		"\u00a0[node]\u00a0# pasted\n\u00a0\u00a0name\u00a0=\u00a0a\u00a0# from a page\n",
		"[node]\n\u3000\nname\u3000=\u3000'a'\u200b\n",
		"\ufeff[redis]\n\ufeff[node]\nname = a",
	};
	for (size_t i = 0; i < COUNT(SPELLINGS); i++) {
		must_load(SPELLINGS[i], CONFIG_FOR_CONTROL);
		assert_string_equal(config.node.name, "a");
	}
	must_load("[node]\ndata_dir = \"/a #b\"\nrun_dir = /c#d;e", CONFIG_FOR_CONTROL);
	assert_string_equal(config.node.data_dir, "/a #b");
	assert_string_equal(config.node.run_dir, "/c#d;e");
	must_load("[node]\nrun_dir=#c # a comment", CONFIG_FOR_CONTROL);
	assert_string_equal(config.node.run_dir, "#c");
}

static void utf16_is_refused_by_name(void **state)
{
	(void)state;
	static const char16_t TEXT[] = u"\ufeff[node]\r\ndata_dir = /録画/🎮\r\n";
	char swapped[sizeof TEXT - sizeof *TEXT];
	swab(TEXT, swapped, sizeof swapped);
	const void *const files[] = {TEXT, swapped, TEXT + 1};

	for (size_t i = 0; i < COUNT(files); i++) {
		scratch_write_bytes(files[i], sizeof swapped);
		assert_false(config_load(&config, SCRATCH_FILE, CONFIG_FOR_CLI, &error));
		assert_contains(error.text, "test.conf: is UTF-16 or binary; save it as UTF-8");
		assert_contains(error.text, "iconv -f UTF-16 -t UTF-8");
	}
}

static void long_lines_are_read_whole(void **state)
{
	(void)state;
	char text[8192];
	snprintf(text, sizeof text, "# %03000d\n[node]\ndata_dir = /%0900d\nname = a", 0, 0);
	must_load(text, CONFIG_FOR_CONTROL);
	assert_int_equal(strlen(config.node.data_dir), 901);
	assert_int_equal(config.lines[CONFIG_node_name], 4);
	snprintf(text, sizeof text, "[node]\ndata_dir = /%02000d", 0);
	assert_false(load(text, CONFIG_FOR_CONTROL));
	assert_contains(error.text, ":2: data_dir: too long");
}

static void relative_paths_count_from_the_file(void **state)
{
	(void)state;
	scratch_write("[node]\nsecret_file = fleet.key");
	assert_true(config_load(&config, "././" SCRATCH_FILE, CONFIG_FOR_CONTROL, &error));
	assert_string_equal(config.node.secret_file, "././fleet.key");
}

static void redis_urls_come_apart(void **state)
{
	(void)state;
	const struct redis_url *url = &config.redis.url;
	must_load("[redis]\nurl = rediss://ann:p%40s:s#@[::1]:7000/3", CONFIG_FOR_CLI);
	assert_string_equal(url->user, "ann");
	assert_string_equal(url->password, "p@s:s#");
	assert_string_equal(url->servers[0].host, "::1");
	assert_int_equal(url->database, 3);
	assert_string_equal(url->shown, "rediss://[::1]:7000");
	must_load("[redis]\nurl = redis://secret@cache/", CONFIG_FOR_CLI);
	assert_string_equal(url->password, "secret");
	assert_string_equal(url->shown, "redis://cache:6379");
	must_load("[redis]\nurl = unix:///run/a@b.sock", CONFIG_FOR_CLI);
	assert_string_equal(url->servers[0].host, "/run/a@b.sock");
	must_load("[redis]\nurl = redis://main\nsentinels = rediss://p,w@a, [::1]:2",
		  CONFIG_FOR_CLI);
	assert_string_equal(config.redis.sentinels.password, "p,w");
	assert_string_equal(config.redis.sentinels.shown, "rediss://a:26379,[::1]:2");
	assert_false(load("[redis]\nurl = redis://ann:hunter2", CONFIG_FOR_CLI));
	assert_null(strstr(error.text, "hunter2"));
}

static void mistakes_are_named_with_their_fix(void **state)
{
	(void)state;
	static const char *const MISTAKES[][2] = {
		{TAP "cores = 60000",
		 "test.conf:4: cores: core 60000 does not exist (this machine"},
		{TAP "cores = 0,0", ":4: cores: core 0 is listed twice"},
		{TAP "cores = 3-1", "is not a list of cores"},
		{TAP "cores = 0-64", "at most 64 cores"},
		{TAP "udp_prot = 1", ":4: udp_prot: no such setting; did you mean udp_port?"},
		{TAP "zebra = 1", ":4: zebra: no such setting; tickrelay-control --help"},
		{TAP "fleet = a", ":4: fleet: belongs in [redis]"},
		{"name = a", ":1: name: belongs in [node]"},
		{"[reddis]\nurl = a", "no section [reddis]; did you mean [redis]?"},
		{TAP "device = socket", ":4: device: already set on line 2"},
		{TAP "udp_port = 0", "0 is outside 1..65535"},
		{TAP "udp_port = 18446744073709559316", "is outside 1..65535"},
		{TAP "history_mb = 4G", "\"4G\" is not a whole number"},
		{TAP "udp_port = # later", ":4: udp_port: has no value"},
		{TAP "hugepages = maybe", "neither yes nor no"},
		{TAP "checksum_offload = yes", "neither auto nor no"},
		{TAP "steering = nic", "neither auto nor ring"},
		{TAP "driver_arguments = a=1, b=2", "leave out any spaces"},
		{TAP "hugepages\nzebra = 1", ":4: expected `key = value`"},
		{"[node\nname = a", ":1: expected"},
		{"[node]\nname = \"a", "the quote is never closed"},
		{"[node]\nname = \"a\" b", "text follows the closing quote"},
		{"[node]\ndata_dir = ~/a", "write the path in full"},
		{"[node] name = a", ":1: text follows the section's name"},
		{"[node]\ndata_dir = “/a”", "“ is not a quote here"},
		{"[node]\ndata_dir = $HOME/a", "variables are not expanded"},
		{"[redis]\nurl = redis://:${PASSWORD}@a", "variables are not expanded"},
		{"[node]\ndata_dir => /a", "the value starts with >"},
		{"[node]\ndata_dir = /a // replays", "// starts no comment"},
		{"[node]\nlabels = a,\u00a0b", "non-breaking or invisible space"},
		{"[redis]\nfleet = a}b", "is not a name"},
		{"[redis]\nurl = cache:6379", "must start with redis://"},
		{"[redis]\nurl = redis://a:1%@b", "as %25"},
		{"[redis]\nurl = redis://a,,b", "expected a host"},
		{"[redis]\nurl = redis://a,b,c,d,e,f,g,h,i", "at most 8"},
		{"[redis]\nsentinels = redis://a", ":2: sentinels: needs the master's name"},
		{"[redis]\nsentinels = redis://a/1", "has no databases"},
		{"[redis]\ntls_ca_file = ca.pem", ":2: tls_ca_file: has no effect without TLS"},
		{"[redis]\nurl = rediss://a\ntls_key_file = k", "set tls_cert_file"},
		{"[status]\nlisten = 127.0.0.1", ":2: listen: has no port"},
		{"[status]\nlisten = here:80", "is not an IP address"},
		{"", "test.conf: [dataplane] device: is missing"},
		{"[dataplane]\ndevice = eth0", "\"eth0\" is not a device"},
		{"[dataplane]\ndevice = tap:a,mac=fixed", "is not an interface's name"},
		{"[dataplane]\ndevice = socket", "address: is missing"},
		{"[dataplane]\ndevice = socket\naddress = 0.0.0.0", "set public_address too"},
		{"[dataplane]\ndevice = tap:a\naddress = 10.0.0.2", ":3: address: has no prefix"},
		{"[dataplane]\naddress = 10.0.0.2/33", "the prefix 33 is outside 1..32"},
	};
	for (size_t i = 0; i < COUNT(MISTAKES); i++) {
		if (load(MISTAKES[i][0], CONFIG_FOR_DATAPLANE))
			fail_msg("accepted: %s", MISTAKES[i][0]);
		assert_contains(error.text, MISTAKES[i][1]);
	}
}

static void unreadable_files_are_explained(void **state)
{
	(void)state;
	assert_false(config_load(&config, "absent", CONFIG_FOR_CLI, &error));
	assert_string_equal(error.text, "absent: No such file or directory");
	assert_false(config_load(&config, ".", CONFIG_FOR_CLI, &error));
	assert_contains(error.text, "Is a directory");
	assert_false(config_load(&config, "/dev/zero", CONFIG_FOR_CLI, &error));
	assert_contains(error.text, "is it the right file?");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_full_file_loads),
		cmocka_unit_test(a_program_requires_only_what_it_needs),
		cmocka_unit_test(files_may_be_written_as_people_write_them),
		cmocka_unit_test(utf16_is_refused_by_name),
		cmocka_unit_test(long_lines_are_read_whole),
		cmocka_unit_test(relative_paths_count_from_the_file),
		cmocka_unit_test(redis_urls_come_apart),
		cmocka_unit_test(mistakes_are_named_with_their_fix),
		cmocka_unit_test(unreadable_files_are_explained),
	};
	return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
