#include "nic-config/host.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *host_root = "";

/* Declares `name`, and fills it from the function's own format and arguments. */
#define FORMATTED(name, prefix) \
	struct text name; \
	va_list arguments; \
	va_start(arguments, format); \
	format_after(&name, prefix, format, arguments); \
	va_end(arguments)

__attribute__((format(printf, 3, 0))) static void
format_after(struct text *text, const char *prefix, const char *format, va_list arguments)
{
	snprintf(text->chars, sizeof text->chars, "%s", prefix);
	size_t used = strlen(text->chars);
	vsnprintf(text->chars + used, sizeof text->chars - used, format, arguments);
}

struct text text_of(const char *format, ...)
{
	FORMATTED(text, "");
	return text;
}

void text_append(struct text *list, const char *separator, const char *item)
{
	*list = text_of("%s%s%s", list->chars, *list->chars ? separator : "", item);
}

void host_set_root(const char *root)
{
	host_root = root + (strcmp(root, "/") == 0);
}

bool host_is_real(void)
{
	return !*host_root;
}

struct text host_path(const char *format, ...)
{
	FORMATTED(path, host_root);
	return path;
}

bool host_has(const char *format, ...)
{
	FORMATTED(path, host_root);
	return access(path.chars, F_OK) == 0;
}

struct text host_read(const char *format, ...)
{
	FORMATTED(path, host_root);
	struct text line = {""};
	FILE *file = fopen(path.chars, "re");
	if (!file)
		return line;
	if (!fgets(line.chars, sizeof line.chars, file))
		*line.chars = '\0';
	fclose(file);
	line.chars[strcspn(line.chars, "\n")] = '\0';
	return line;
}

struct text host_link(const char *format, ...)
{
	FORMATTED(path, host_root);
	struct text target = {""};
	if (readlink(path.chars, target.chars, sizeof target.chars - 1) < 0)
		return target;
	return text_of("%s", basename(target.chars));
}

long host_number(long otherwise, const char *format, ...)
{
	FORMATTED(path, "");
	struct text line = host_read("%s", path.chars);
	char *end;
	long number = strtol(line.chars, &end, 0);
	return end == line.chars ? otherwise : number;
}

glob_t host_list(const char *format, ...)
{
	FORMATTED(pattern, host_root);
	glob_t list = {0};
	glob(pattern.chars, 0, NULL, &list);
	return list;
}

const char *listed_name(const glob_t *list, size_t index)
{
	assert(index < list->gl_pathc);
	return basename(list->gl_pathv[index]);
}

bool host_matches(const char *format, ...)
{
	FORMATTED(pattern, "");
	glob_t list = host_list("%s", pattern.chars);
	bool any = list.gl_pathc;
	globfree(&list);
	return any;
}

static bool cannot_write(const char *path, int cause, struct error *error)
{
	return fail(error, "cannot write %s: %s%s", path, strerror(cause),
		    cause == EACCES ? "; run this as root" : "");
}

bool host_write(const char *value, struct error *error, const char *format, ...)
{
	FORMATTED(path, host_root);
	int file = open(path.chars, O_WRONLY | O_TRUNC | O_CLOEXEC);
	if (file < 0)
		return cannot_write(path.chars, errno, error);
	int cause = dprintf(file, "%s\n", value) < 0 ? errno : 0;
	close(file);
	return !cause || cannot_write(path.chars, cause, error);
}

bool folders_make_for(const char *path, struct error *error)
{
	for (const char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
		struct text folder = text_of("%.*s", (int)(slash - path), path);
		if (mkdir(folder.chars, 0755) && errno != EEXIST)
			return cannot_write(folder.chars, errno, error);
	}
	return true;
}

bool file_replace(const char *path, const char *content, unsigned mode, struct error *error)
{
	if (!folders_make_for(path, error))
		return false;
	struct text draft = text_of("%s.XXXXXX", path);
	int file = mkostemp(draft.chars, O_CLOEXEC);
	if (file < 0)
		return cannot_write(path, errno, error);
	bool written = dprintf(file, "%s", content) >= 0 && !fchmod(file, mode) && !fsync(file) &&
		       !rename(draft.chars, path);
	int cause = errno;
	close(file);
	if (!written)
		unlink(draft.chars);
	return written || cannot_write(path, cause, error);
}

bool host_run(const char *const *words, struct error *error)
{
	if (!host_is_real())
		return true;
	pid_t child;
	int status = posix_spawnp(&child, words[0], NULL, NULL, (char *const *)words, environ);
	if (status)
		return fail(error, "cannot run %s: %s", words[0], strerror(status));
	return (waitpid(child, &status, 0) == child && status == 0) ||
	       fail(error, "`%s %s` failed", words[0], words[1]);
}

json_t *host_run_for_json(const char *const *words, struct error *error)
{
	int ends[2];
	pid_t child;
	posix_spawn_file_actions_t actions;
	if (pipe2(ends, O_CLOEXEC)) {
		fail(error, "cannot make a pipe: %s", strerror(errno));
		return NULL;
	}
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	int status = posix_spawnp(&child, words[0], &actions, NULL, (char *const *)words, environ);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	json_t *printed = json_loadfd(ends[0], 0, NULL);
	close(ends[0]);
	if (!status)
		waitpid(child, NULL, 0);
	if (!printed)
		fail(error, "`%s %s` gave no answer%s%s", words[0], words[1], status ? ": " : "",
		     status ? strerror(status) : "");
	return printed;
}
