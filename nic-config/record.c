#include "nic-config/record.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/lines.h"

/* Not in data_dir, which the relay's user can write: root acts on this file. */
#define FOLDER "/var/lib/tickrelay-nic"
#define RECORD FOLDER "/changes"
#define HEADING "# tickrelay-nic 1: what, of, before, after, PCI ids, MAC"

static bool parse_change(struct change *change, const char *line)
{
	char kind[16];
	if (sscanf(line, "%15s %255s %255s %255s %255s %255s", kind, change->target.chars,
		   change->before.chars, change->after.chars, change->ids.chars,
		   change->mac.chars) != 6)
		return false;
	for (change->kind = 0; change->kind < CHANGE_KIND_COUNT; change->kind++)
		if (strcmp(CHANGE_METHODS[change->kind].name, kind) == 0)
			return true;
	return false;
}

bool record_load(struct changes *changes, struct error *error)
{
	changes->count = 0;
	if (!host_has(RECORD))
		return true;
	struct text path = host_path(RECORD);
	struct lines lines;
	if (!lines_read(&lines, path.chars, error))
		return false;
	const char *line = lines_next(&lines);
	bool valid = line && strcmp(line, HEADING) == 0;
	while (valid && (line = lines_next(&lines)))
		valid = !*line || (changes->count < CHANGES_MAX &&
				   parse_change(&changes->list[changes->count++], line));
	return valid || fail(error,
			     "%s:%u: damaged, or from a newer version; remove the file and reboot "
			     "to start afresh",
			     path.chars, lines.number);
}

bool record_save(const struct changes *changes, struct error *error)
{
	struct text path = host_path(RECORD);
	if (!changes->count)
		return unlink(path.chars) == 0 || errno == ENOENT ||
		       fail(error, "cannot remove %s: %s", path.chars, strerror(errno));

	static char content[(CHANGES_MAX + 1) * sizeof(struct text)];
	char *end = stpcpy(content, HEADING "\n");
	for (const struct change *change = changes->list; change < changes->list + changes->count;
	     change++) {
		struct text line =
			text_of("%s %s %s %s %s %s\n", CHANGE_METHODS[change->kind].name,
				change->target.chars, change->before.chars, change->after.chars,
				change->ids.chars, change->mac.chars);
		end = stpcpy(end, line.chars);
	}
	return file_replace(path.chars, content, 0644, error);
}

int record_lock(struct error *error)
{
	struct text path = host_path(FOLDER "/lock");
	if (!folders_make_for(path.chars, error))
		return -1;
	int lock = open(path.chars, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	if (lock < 0)
		fail(error, "cannot open %s: %s; run this as root", path.chars, strerror(errno));
	else
		flock(lock, LOCK_EX);
	return lock;
}
