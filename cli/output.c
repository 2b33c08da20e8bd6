#include "cli/output.h"

#include <time.h>

#include "control/base/clock.h"

void print_json(const json_t *value)
{
	json_dumpf(value, stdout, JSON_COMPACT | JSON_STYLE);
	putchar('\n');
}

void put_creation_time(json_t *object, const char *key)
{
	time_t created = (time_t)(number_at(object, "created_unix_ms") / MS_PER_S);
	struct tm utc;
	char text[64];
	if (created && gmtime_r(&created, &utc) && strftime(text, sizeof text, "%F %T UTC", &utc))
		put_text(object, key, text);
}
