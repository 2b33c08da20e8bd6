/* Stands in for libFuzzer: runs a target once on each file of a folder. */
#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/fuzz/fuzz.h"

static void run_file(int folder, const char *name)
{
	struct stat status;
	int file = openat(folder, name, O_RDONLY);
	if (file < 0 || fstat(file, &status) != 0)
		err(1, "%s", name);

	/* Of the exact size, so that ASan sees a read past the end. */
	uint8_t *data = malloc(status.st_size);
	if (!data || read(file, data, status.st_size) != status.st_size)
		err(1, "%s", name);
	close(file);

	dprintf(STDERR_FILENO, "%s\n", name);
	LLVMFuzzerTestOneInput(data, status.st_size);
	free(data);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: %s FOLDER", argv[0]);
	DIR *folder = opendir(argv[1]);
	if (!folder)
		err(1, "%s", argv[1]);

	unsigned files = 0;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		if (entry->d_name[0] == '.')
			continue;
		run_file(dirfd(folder), entry->d_name);
		files++;
	}
	closedir(folder);
	if (files == 0)
		errx(1, "%s holds no input", argv[1]);
	return 0;
}
