#include "common/node_list.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/text.h"

/* The gateway runs as another user, and every player knows these addresses. */
enum { FILE_MODE = 0644 };

static struct node_list_path path_ending(const struct config *config, const char *ending)
{
	struct node_list_path path;
	snprintf(path.text, sizeof path.text, "%s/game-ports%s", config->node.run_dir, ending);
	return path;
}

struct node_list_path node_list_path(const struct config *config)
{
	return path_ending(config, "");
}

bool node_list_write(const struct config *config, const struct address *ports, size_t count,
		     struct error *error)
{
	struct node_list_path draft = path_ending(config, ".new");
	char text[ADDRESS_TEXT_BYTES];
	FILE *file = fopen(draft.text, "we");
	if (!file)
		return fail(error, "%s: %s", draft.text, strerror(errno));

	for (size_t i = 0; i < count; i++)
		fprintf(file, "%s\n", address_format(&ports[i], text));
	bool written = !ferror(file) && fchmod(fileno(file), FILE_MODE) == 0;
	if (fclose(file) != 0 || !written || rename(draft.text, node_list_path(config).text) != 0)
		return fail(error, "%s: %s", draft.text, strerror(errno));
	return true;
}

static bool read_ports(FILE *file, FILE *ports, struct error *error)
{
	for (char line[CONFIG_TEXT_BYTES]; fgets(line, sizeof line, file);) {
		struct address port;
		if (!config_read_endpoint(&port, (struct config_value){.text = text_trim(line)},
					  error))
			return false;
		if (!port.port)
			return fail(error, "a line has no port; write it as in 203.0.113.10:7700");
		fwrite(&port, sizeof port, 1, ports);
	}
	return (!ferror(file) && !ferror(ports)) || fail(error, "%s", strerror(errno));
}

bool node_list_read(const struct config *config, struct address **ports, size_t *count,
		    struct error *error)
{
	struct node_list_path path = node_list_path(config);
	char *bytes = NULL;
	size_t size = 0;
	FILE *file = fopen(path.text, "re");
	if (!file)
		return fail(error, "%s: %s", path.text, strerror(errno));

	FILE *found = open_memstream(&bytes, &size);
	bool whole = found ? read_ports(file, found, error) : fail(error, "out of memory");
	fclose(file);
	if (found)
		fclose(found);
	if (!whole) {
		free(bytes);
		return fail(error, "%s: %s", path.text, error->text);
	}
	*ports = (struct address *)bytes;
	*count = size / sizeof **ports;
	return true;
}
