#include "nic-config/draft.h"

#include <errno.h>
#include <grp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/config_table.h"
#include "common/text.h"
#include "nic-config/setup.h"

bool draft_set(struct draft *draft, enum config_key key, const char *value, struct error *error)
{
	const struct config_setting *setting = &CONFIG_TABLE[key];
	if (*draft->values[key].chars)
		return fail(error, "%s: given twice; remove one", setting->key);
	size_t size = strlen(value);
	if (!size || size >= sizeof(struct text) || text_has_control(value, size) ||
	    strchr(value, '"'))
		return fail(error, "%s: needs a value of one line, without double quotes",
			    setting->key);
	if (!config_set(draft->config, key, value, error))
		return false;
	draft->values[key] = text_of("%s", value);
	draft->config->lines[key] = 1;
	return true;
}

bool draft_assign(struct draft *draft, const char *assignment, struct error *error)
{
	const char *equals = strchr(assignment, '=');
	if (!equals)
		return fail(error, "%s: expected KEY=VALUE, as in idle_sleep=yes", assignment);
	struct text name = text_of("%.*s", (int)(equals - assignment), assignment);
	struct suggestion suggestion = {.typed = name.chars};
	enum config_key found = 0;
	unsigned matches = 0;
	for (enum config_key key = 0; key < CONFIG_KEY_COUNT; key++) {
		const struct config_setting *setting = &CONFIG_TABLE[key];
		suggestion_consider(&suggestion, setting->key);
		if (strcmp(name.chars, setting->key) == 0 ||
		    strcmp(name.chars, text_of("%s.%s", setting->section, setting->key).chars) ==
			    0) {
			found = key;
			matches++;
		}
	}
	if (matches == 1)
		return draft_set(draft, found, equals + 1, error);
	if (matches)
		return fail(error, "%s: several sections have one; write it as in %s.%s",
			    name.chars, CONFIG_TABLE[found].section, name.chars);
	if (suggestion.best)
		return fail(error, "%s: no such setting; did you mean %s?", name.chars,
			    suggestion.best);
	return fail(error, "%s: no such setting; `man tickrelay.conf` lists them", name.chars);
}

static void print_setting(FILE *out, const struct config_setting *setting, const char *value)
{
	const char *quote = strpbrk(value, " #;'") ? "\"" : "";
	fprintf(out, "# %s\n", setting->help);
	if (*value)
		fprintf(out, "%s = %s%s%s\n", setting->key, quote, value, quote);
	else if (setting->preset)
		fprintf(out, "#%s = %s\n", setting->key, setting->preset);
	else
		fprintf(out, "#%s =\n", setting->key);
}

/* The file may hold Redis's password, so only its owner and the relay's group can read it. */
static bool share_with_relay(const char *path, struct error *error)
{
	const struct group *group = getgrnam(SERVICE_USER);
	return !group || geteuid() != 0 || chown(path, (uid_t)-1, group->gr_gid) == 0 ||
	       fail(error, "cannot give %s to the group " SERVICE_USER ": %s", path,
		    strerror(errno));
}

bool draft_save(const struct draft *draft, const char *heading, struct error *error)
{
	char *content;
	size_t size;
	FILE *out = open_memstream(&content, &size);
	if (!out)
		return fail(error, "out of memory");
	fprintf(out, "# %s\n", heading);
	for (enum config_key key = 0; key < CONFIG_KEY_COUNT; key++) {
		const struct config_setting *setting = &CONFIG_TABLE[key];
		if (key == 0 || strcmp(setting->section, CONFIG_TABLE[key - 1].section) != 0)
			fprintf(out, "\n[%s]\n", setting->section);
		print_setting(out, setting, draft->values[key].chars);
	}
	fclose(out);
	const char *path = draft->config->path;
	bool saved = file_replace(path, content, 0640, error) && share_with_relay(path, error);
	free(content);
	return saved;
}
