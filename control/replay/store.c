#include "control/replay/store.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <search.h>
#include <sodium.h>
#include <sys/stat.h>
#include <unistd.h>

#include "control/base/clock.h"
#include "control/base/memory.h"

enum { NAME_CHARS_KEPT = 40, INSTANCE_BYTES_KEPT = 8, FILE_MODE = 0640, FOLDER_MODE = 0750 };

static const char SAFE_CHARACTERS[] =
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_";

struct file_prefix file_prefix_of(const struct room_identity *identity)
{
	char when[32], name[NAME_CHARS_KEPT + 1], instance[2 * INSTANCE_BYTES_KEPT + 1];
	time_t created = (time_t)(identity->created_unix_ms / MS_PER_S);
	struct tm utc;
	struct file_prefix prefix;

	(void)strftime(when, sizeof when, "%Y-%m-%d/%H%M%S", gmtime_r(&created, &utc));
	format_into(name, sizeof name, "%s", identity->name);
	for (char *at = name; *at; at++)
		if (!strchr(SAFE_CHARACTERS, *at))
			*at = '_';
	sodium_bin2hex(instance, sizeof instance, identity->instance, INSTANCE_BYTES_KEPT);
	format_into(prefix.text, sizeof prefix.text, "%s-%s-%s", when, name, instance);
	return prefix;
}

struct path store_path(const struct store *store, const struct file_prefix *prefix,
		       const char *suffix)
{
	struct path path;
	format_into(path.text, sizeof path.text, "%s/%s%s", store->root, prefix->text, suffix);
	return path;
}

static int sync_path(const char *path)
{
	int descriptor = open(path, O_RDONLY | O_CLOEXEC);
	if (descriptor < 0)
		return errno;
	int error = fsync(descriptor) == 0 ? 0 : errno;
	close(descriptor);
	return error;
}

static int sync_parent(struct path path)
{
	int error = sync_path(dirname(path.text));
	return error == EINVAL ? 0 : error; /* some network file systems sync no folder */
}

int store_sync(const struct path *path)
{
	return sync_path(path->text) ?: sync_parent(*path);
}

/* Its name is synced at once, so that a file's sync need go no higher than its own folder. */
static bool make_folder(const struct path *path)
{
	if (mkdir(path->text, FOLDER_MODE) != 0)
		return errno == EEXIST;
	int error = sync_parent(*path);
	if (error)
		rmdir(path->text);
	errno = error;
	return !error;
}

static bool make_folders(struct path path)
{
	for (char *slash = path.text; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		if (!make_folder(&path))
			return false;
		*slash = '/';
	}
	return true;
}

int store_open(const struct path *path, int flags)
{
	/* Another thread may delete the folder again, with what was its last file. */
	enum { TRIES = 3 };
	int file = open(path->text, flags | O_CREAT | O_CLOEXEC, FILE_MODE);
	for (int tries = TRIES; tries && file < 0 && errno == ENOENT && make_folders(*path);
	     tries--)
		file = open(path->text, flags | O_CREAT | O_CLOEXEC, FILE_MODE);
	return file;
}

FILE *store_open_stream(const struct path *path, int flags, const char *mode)
{
	int descriptor = store_open(path, flags);
	return descriptor < 0 ? NULL : must(fdopen(descriptor, mode));
}

int store_write(int file, struct bytes data, off_t offset)
{
	for (size_t done = 0; done < data.size;) {
		ssize_t written =
			pwrite(file, data.data + done, data.size - done, offset + (off_t)done);
		if (written < 0 && errno != EINTR)
			return errno;
		done += written > 0 ? (size_t)written : 0;
	}
	return 0;
}

/* Up to the first dot, so that any file's name compares as its prefix. */
static int compare_prefixes(const void *a, const void *b)
{
	size_t a_size = strcspn(a, "."), b_size = strcspn(b, ".");
	if (a_size != b_size)
		return a_size < b_size ? -1 : 1;
	return memcmp(a, b, a_size);
}

void store_hold(struct store *store, const struct file_prefix *prefix)
{
	pthread_mutex_lock(&store->lock);
	must(tsearch(prefix->text, &store->in_use, compare_prefixes));
	pthread_mutex_unlock(&store->lock);
}

void store_release(struct store *store, const struct file_prefix *prefix)
{
	pthread_mutex_lock(&store->lock);
	tdelete(prefix->text, &store->in_use, compare_prefixes);
	pthread_mutex_unlock(&store->lock);
}

static bool is_held(struct store *store, const char *name)
{
	pthread_mutex_lock(&store->lock);
	bool held = tfind(name, &store->in_use, compare_prefixes);
	pthread_mutex_unlock(&store->lock);
	return held;
}

struct stored_file {
	const char *path;
	struct timespec written;
	uint64_t size;
};

static int compare_ages(const void *a, const void *b)
{
	struct timespec x = ((const struct stored_file *)a)->written;
	struct timespec y = ((const struct stored_file *)b)->written;
	if (x.tv_sec != y.tv_sec)
		return x.tv_sec < y.tv_sec ? -1 : 1;
	return (x.tv_nsec > y.tv_nsec) - (x.tv_nsec < y.tv_nsec);
}

/* Only names of the shape that control gives, so that nobody else's files are deleted. */
static void find_files(const struct store *store, glob_t *found)
{
	char root[2 * PATH_MAX], *out = root;
	for (const char *at = store->root; *at; at++) {
		if (strchr("*?[]{}\\", *at))
			*out++ = '\\';
		*out++ = *at;
	}
	*out = '\0';
	char *pattern =
		allocate_text("%s/[0-9]*-[0-9][0-9]-[0-9][0-9]/[0-9]*-*-*{" REPLAY_SUFFIX
			      "," MOVED_SUFFIX "*," DESYNC_SUFFIX "*," TEMPORARY_SUFFIX "*}",
			      root);
	glob(pattern, GLOB_BRACE | GLOB_NOSORT, NULL, found);
	free(pattern);
}

/* Adds up the files that are kept, and lists those that may be deleted, oldest first. */
static size_t weigh_files(struct store *store, const glob_t *found, struct stored_file *files)
{
	/* Long enough for a room's next node to fetch its history. */
	enum { TEMPORARY_LIFE_S = 3600 };
	size_t count = 0, root_size = strlen(store->root) + 1;
	uint64_t used_bytes = 0, counted_bytes = store->used_bytes;
	for (size_t i = 0; i < found->gl_pathc; i++) {
		const char *path = found->gl_pathv[i], *name = path + root_size;
		struct stat facts;
		if (lstat(path, &facts) != 0 || !S_ISREG(facts.st_mode))
			continue;
		bool held = is_held(store, name);
		if (strstr(name, TEMPORARY_SUFFIX)) {
			if (!held && time(NULL) - facts.st_mtime > TEMPORARY_LIFE_S)
				store_delete(path);
			continue;
		}
		used_bytes += (uint64_t)facts.st_size;
		if (!held)
			files[count++] =
				(struct stored_file){path, facts.st_mtim, (uint64_t)facts.st_size};
	}
	store->used_bytes += used_bytes - counted_bytes;
	qsort(files, count, sizeof *files, compare_ages);
	return count;
}

bool store_delete(const char *path)
{
	struct path folder;
	if (unlink(path) != 0)
		return false;
	format_into(folder.text, sizeof folder.text, "%.*s", (int)(strrchr(path, '/') - path),
		    path);
	rmdir(folder.text); /* which succeeds with the day's last file */
	return true;
}

struct sweep_result store_sweep(struct store *store, time_t now)
{
	glob_t found = {0};
	find_files(store, &found);
	struct stored_file *files = allocate_zeroed(found.gl_pathc * sizeof *files);
	size_t count = weigh_files(store, &found, files);
	struct sweep_result result = {0};

	/* Going a tenth below the limit keeps sweeps rare. */
	bool too_much = store->max_bytes && store->used_bytes > store->max_bytes;
	uint64_t target = too_much ? store->max_bytes - store->max_bytes / 10 : UINT64_MAX;
	for (const struct stored_file *file = files; file < files + count; file++) {
		bool too_old =
			store->max_age_s && now - file->written.tv_sec > (time_t)store->max_age_s;
		if ((too_old || store->used_bytes > target) && store_delete(file->path)) {
			store->used_bytes -= file->size;
			struct deletions *deletions = too_old ? &result.for_age : &result.for_space;
			deletions->files++;
			deletions->bytes += file->size;
			deletions->newest = file->written.tv_sec;
		}
	}
	free(files);
	globfree(&found);
	return result;
}
