#include "common/config_excerpt.h"

#include <errno.h>
#include <string.h>

#include "common/config_table.h"

struct excerpt {
	FILE *out;
	config_key_filter *wanted;
	const char *section;
	unsigned lines_printed;
};

/* A value that holds both kinds of quote can only have been written without any. */
static const char *quote_for(const char *value)
{
	if (!strchr(value, '"'))
		return "\"";
	return strchr(value, '\'') ? "" : "'";
}

static void print_setting(void *context, const struct config *config, enum config_key key,
			  const char *value)
{
	struct excerpt *excerpt = context;
	const struct config_setting *setting = &CONFIG_TABLE[key];
	if (!excerpt->wanted(key))
		return;
	if (strcmp(excerpt->section, setting->section) != 0) {
		excerpt->section = setting->section;
		fprintf(excerpt->out, "[%s]\n", setting->section);
		excerpt->lines_printed++;
	}
	while (++excerpt->lines_printed < config->lines[key])
		fputc('\n', excerpt->out);
	if (setting->read == config_read_path)
		value = (const char *)config + setting->offset;
	fprintf(excerpt->out, "%s = %s%s%s\n", setting->key, quote_for(value), value,
		quote_for(value));
}

bool config_print_excerpt(FILE *out, const char *path, config_key_filter *wanted,
			  struct error *error)
{
	struct config config = {.path = path ? path : CONFIG_DEFAULT_PATH};
	struct excerpt excerpt = {out, wanted, .section = ""};
	if (!config_read_file(&config, print_setting, &excerpt, error))
		return false;
	return (fflush(out) == 0 && !ferror(out)) ||
	       fail(error, "cannot print the settings: %s; check where the output goes",
		    strerror(errno));
}
