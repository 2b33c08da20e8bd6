/* The files that operators and programs write as text. An input is tried as each of them. */
#include "common/fleet_keys.h"
#include "common/lines.h"
#include "common/node_list.h"
#include "control/base/token.h"
#include "nic-config/record.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/scratch.h"

#define NIC_RECORD "var/lib/tickrelay-nic/changes"

/* A refusal names the file. */
static bool check_refusal(bool accepted, const struct error *error, const char *path)
{
	REQUIRE(accepted || strstr(error->text, path));
	return accepted;
}

static bool load(struct config *config, const char *path, enum config_use use)
{
	struct error error = {""};
	return check_refusal(config_load(config, path, use, &error), &error, path);
}

static bool is_ascii_with_unix_lines(struct bytes text)
{
	for (size_t i = 0; i < text.size; i++)
		if (!text.data[i] || text.data[i] == '\r' || text.data[i] > '~')
			return false;
	return true;
}

static void save_as_on_windows(const char *name, struct bytes text)
{
	static uint8_t buffer[TEXT_FILE_BYTES_MAX];
	struct writer saved = writer_of(buffer, sizeof buffer);
	write_bytes(&saved, "\xef\xbb\xbf", 3);
	for (size_t i = 0; i < text.size; i++) {
		if (text.data[i] == '\n')
			write_u8(&saved, '\r');
		write_u8(&saved, text.data[i]);
	}
	scratch_write(name, saved.failed ? text : writer_bytes(&saved));
}

static void try_configuration(struct bytes text)
{
	static struct config config, other;
	struct scratch_path path = scratch_write("tickrelay.conf", text);
	bool accepted = load(&config, path.text, CONFIG_FOR_CONTROL);

	if (load(&other, path.text, CONFIG_FOR_DATAPLANE))
		REQUIRE(accepted && config_public_address(&other).port);
	if (!is_ascii_with_unix_lines(text))
		return;
	save_as_on_windows("tickrelay.conf", text);
	REQUIRE(load(&other, path.text, CONFIG_FOR_CONTROL) == accepted);
	REQUIRE(!accepted || !memcmp((void *)&config, (void *)&other, sizeof config));
}

static void try_keys(const char *path)
{
	struct fleet_keys keys = {0};
	struct error error = {""};
	bool accepted = check_refusal(fleet_keys_load(&keys, path, &error), &error, path);
	REQUIRE(accepted == (keys.count > 0) && keys.count <= FLEET_KEYS_MAX);
}

static void try_token(struct config *config, const char *path)
{
	struct token token;
	struct error error = {""};
	char header[sizeof "Bearer x" + sizeof token.text];

	snprintf(config->status.token_file, sizeof config->status.token_file, "%s", path);
	if (!check_refusal(token_load(&token, config, &error), &error, path))
		return;
	snprintf(header, sizeof header, "Bearer %s", token.text);
	REQUIRE(token_admits(&token, header));
	snprintf(header, sizeof header, "Bearer %sx", token.text);
	REQUIRE(!token_admits(&token, header));
}

static void try_game_ports(const struct config *config, const char *path)
{
	struct address *ports, *again;
	size_t count, count_again;
	struct error error = {""};

	if (!check_refusal(node_list_read(config, &ports, &count, &error), &error, path))
		return;
	REQUIRE(node_list_write(config, ports, count, &error));
	REQUIRE(node_list_read(config, &again, &count_again, &error));
	REQUIRE(count == count_again && !memcmp(ports, again, count * sizeof *ports));
	free(ports);
	free(again);
}

static void try_nic_record(const char *root, struct bytes text)
{
	static struct changes changes;
	struct error error = {""};

	host_set_root(root);
	REQUIRE(folders_make_for(scratch_path(NIC_RECORD).text, &error));
	scratch_write(NIC_RECORD, text);
	if (!check_refusal(record_load(&changes, &error), &error, NIC_RECORD))
		return;
	for (unsigned i = 0; i < changes.count; i++)
		REQUIRE(changes.list[i].kind < CHANGE_KIND_COUNT);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct config config = {.path = "tickrelay.conf"};
	struct bytes text = {data, size};
	struct scratch_path path = scratch_write("game-ports", text);

	snprintf(config.node.run_dir, sizeof config.node.run_dir, "%s", scratch_path("").text);
	try_configuration(text);
	try_keys(path.text);
	try_token(&config, path.text);
	try_game_ports(&config, "game-ports");
	try_nic_record(config.node.run_dir, text);
	return 0;
}
