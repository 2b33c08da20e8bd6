#include "common/config.h"

#include <assert.h>
#include <errno.h>
#include <stdarg.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/config_table.h"
#include "protocol/ipc.h"

/* clang-format off */
#define AS_ROW(section, key, type, min, max, preset, help) \
	{#section, #key, preset, help, config_read_##type, offsetof(struct config, section.key), \
	 min, max},
/* clang-format on */
const struct config_setting CONFIG_TABLE[CONFIG_KEY_COUNT] = {CONFIG_SETTINGS(AS_ROW)};

bool config_fail(const struct config *config, enum config_key key, struct error *error,
		 const char *format, ...)
{
	char cause[sizeof error->text];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(cause, sizeof cause, format, arguments);
	va_end(arguments);

	const struct config_setting *setting = &CONFIG_TABLE[key];
	if (config->lines[key])
		return fail(error, "%s:%u: %s: %s", config->path, config->lines[key], setting->key,
			    cause);
	return fail(error, "%s: [%s] %s: %s", config->path, setting->section, setting->key, cause);
}

bool config_set(struct config *config, enum config_key key, const char *text, struct error *error)
{
	assert(key < CONFIG_KEY_COUNT && config->path);
	const struct config_setting *setting = &CONFIG_TABLE[key];
	char beside_file[2 * CONFIG_PATH_BYTES];
	const char *slash = strrchr(config->path, '/');
	if (setting->read == config_read_path && slash && !strchr("/~", text[0])) {
		snprintf(beside_file, sizeof beside_file, "%.*s/%s", (int)(slash - config->path),
			 config->path, text);
		text = beside_file;
	}
	struct config_value value = {text, setting->min, setting->max};
	return setting->read((char *)config + setting->offset, value, error) ||
	       config_fail(config, key, error, "%s", error->text);
}

void config_init(struct config *config, const char *path)
{
	struct error error;
	*config = (struct config){.path = path ? path : CONFIG_DEFAULT_PATH};
	for (enum config_key key = 0; key < CONFIG_KEY_COUNT; key++) {
		const char *text = CONFIG_TABLE[key].preset;
		bool valid = !text || config_set(config, key, text, &error);
		assert(valid);
	}
}

static bool check_node(struct config *config, enum config_use use, struct error *error)
{
	size_t max = sizeof((struct sockaddr_un){0}).sun_path - sizeof "/" DATAPLANE_SOCKET_NAME;
	if (strlen(config->node.run_dir) > max)
		return config_fail(config, CONFIG_node_run_dir, error,
				   "too long for a socket's path; use at most %zu bytes", max);
	if (use == CONFIG_FOR_GATEWAY || config->lines[CONFIG_node_name])
		return true;
	char host[CONFIG_TEXT_BYTES] = "";
	gethostname(host, sizeof host - 1);
	return config_set(config, CONFIG_node_name, host, error);
}

static bool check_port(const struct config *config, enum config_key key, struct error *error)
{
	const struct config_setting *setting = &CONFIG_TABLE[key];
	const config_endpoint *endpoint = (const void *)((const char *)config + setting->offset);
	return endpoint->port ||
	       config_fail(config, key, error, "has no port; write it as in %s", setting->preset);
}

bool config_is_installed(void)
{
	return access(CONFIG_DEFAULT_PATH, F_OK) == 0 || errno != ENOENT;
}

bool config_load(struct config *config, const char *path, enum config_use use, struct error *error)
{
	config_init(config, path);
	if (!path && !config_is_installed())
		return use == CONFIG_FOR_CLI ||
		       fail(error, "%s does not exist; name the settings with --config FILE",
			    config->path);
	if (!config_read_file(config, NULL, NULL, error) || !config_check_redis(config, error))
		return false;
	if (!check_port(config, CONFIG_status_listen, error) ||
	    !check_port(config, CONFIG_gateway_bind, error) ||
	    !check_port(config, CONFIG_gateway_status_listen, error))
		return false;
	if (use != CONFIG_FOR_CLI && !check_node(config, use, error))
		return false;
	return use != CONFIG_FOR_DATAPLANE || config_check_dataplane(config, error);
}

struct node_addresses config_public_addresses(const struct config *config)
{
	struct address families[] = {address_from_ipv4(config->dataplane.address.ip, 0), {{0}, 0}};
	memcpy(families[1].ip, config->dataplane.address6.ip, sizeof families[1].ip);
	if (config->lines[CONFIG_dataplane_public_address])
		families[!address_is_ipv4(&config->dataplane.public_address)] =
			config->dataplane.public_address;

	struct node_addresses public = {0};
	for (size_t i = 0; i < sizeof families / sizeof *families; i++) {
		if (!families[i].port)
			families[i].port = (uint16_t)config->dataplane.udp_port;
		if (ip_names_one_host(&families[i]))
		public.addresses[public.count++] = families[i];
	}
	return public;
}

struct address config_public_address(const struct config *config)
{
	return config_public_addresses(config).addresses[0];
}

void config_print_help(FILE *out)
{
	fputs("\nSettings:\n", out);
	for (enum config_key key = 0; key < CONFIG_KEY_COUNT; key++) {
		const struct config_setting *setting = &CONFIG_TABLE[key];
		if (key == 0 || strcmp(setting->section, CONFIG_TABLE[key - 1].section) != 0)
			fprintf(out, "  [%s]\n", setting->section);
		fprintf(out, "    %-17s %s", setting->key, setting->help);
		if (setting->preset)
			fprintf(out, " (default: %s)", setting->preset);
		fputc('\n', out);
	}
}
