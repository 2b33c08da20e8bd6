#include "cli/dev/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "control/base/memory.h"

#define LOCK_FILE "lock"

enum { OPEN_FOLDERS_MAX = 16 };

static struct dev_path folder(void)
{
	const char *parent = getenv("TMPDIR");
	struct dev_path path;
	format_into(path.text, sizeof path.text, "%s/tickrelay-dev-%u",
		    parent && *parent ? parent : "/tmp", geteuid());
	return path;
}

struct dev_path dev_path(const char *format, ...)
{
	struct dev_path name, path;
	va_list arguments;
	va_start(arguments, format);
	(void)vsnprintf(name.text, sizeof name.text, format, arguments);
	va_end(arguments);
	format_into(path.text, sizeof path.text, "%s/%s", folder().text, name.text);
	return path;
}

/* Anyone can make a folder of that name, and its settings would lead to their Redis. */
static bool is_private(void)
{
	struct stat status;
	return lstat(folder().text, &status) == 0 && S_ISDIR(status.st_mode) &&
	       status.st_uid == geteuid() && !(status.st_mode & (S_IRWXG | S_IRWXO));
}

static int remove_content(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status, (void)type;
	if (place->level > 1 || (place->level && strcmp(path + place->base, LOCK_FILE) != 0))
		(void)remove(path);
	return 0;
}

static void empty(void)
{
	nftw(folder().text, remove_content, OPEN_FOLDERS_MAX, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

bool dev_folder_claim(struct error *error)
{
	if (mkdir(folder().text, S_IRWXU) != 0 && errno != EEXIST)
		return fail(error, "%s: %s; set TMPDIR to a folder that you can write",
			    folder().text, strerror(errno));
	if (!is_private())
		return fail(error,
			    "%s: is not a folder of this user's alone; remove it, or set TMPDIR",
			    folder().text);
	int lock = open(dev_path(LOCK_FILE).text, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (lock < 0)
		return fail(error, "%s: %s", dev_path(LOCK_FILE).text, strerror(errno));
	if (fcntl(lock, F_SETLK, &(struct flock){.l_type = F_WRLCK}) != 0) {
		close(lock);
		return fail(error,
			    "runs already, as process %d; stop it, or give this one another TMPDIR",
			    dev_folder_holder());
	}
	empty();
	return true;
}

void dev_folder_remove(void)
{
	empty();
	unlink(dev_path(LOCK_FILE).text);
	rmdir(folder().text);
}

pid_t dev_folder_holder(void)
{
	struct flock held = {.l_type = F_WRLCK};
	int lock = is_private() ? open(dev_path(LOCK_FILE).text, O_RDONLY | O_CLOEXEC) : -1;
	if (lock < 0)
		return 0;
	bool is_held = fcntl(lock, F_GETLK, &held) == 0 && held.l_type != F_UNLCK;
	close(lock);
	return is_held && held.l_pid > 0 ? held.l_pid : 0;
}

bool dev_file_write(struct dev_path path, struct error *error, const char *format, ...)
{
	int file = open(path.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (file < 0)
		return fail(error, "%s: %s", path.text, strerror(errno));
	va_list arguments;
	va_start(arguments, format);
	int cause = vdprintf(file, format, arguments) < 0 ? errno : 0;
	va_end(arguments);
	close(file);
	return !cause || fail(error, "%s: %s", path.text, strerror(cause));
}
