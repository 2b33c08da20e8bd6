#include "tests/fuzz/scratch.h"

#include <ftw.h>
#include <sys/socket.h>

#include "tests/fuzz/fuzz.h"

enum { OPEN_FOLDERS_MAX = 8 };

static void remove_all(void)
{
	scratch_remove("");
}

struct scratch_path scratch_path(const char *name)
{
	static char folder[] = "/dev/shm/tickrelay-fuzz-XXXXXX";
	static bool made;
	struct scratch_path path;
	if (!made)
		REQUIRE(mkdtemp(folder) && atexit(remove_all) == 0);
	made = true;
	snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
	return path;
}

struct sockaddr_un scratch_socket(const char *name)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	struct scratch_path path = scratch_path(name);
	REQUIRE(strlen(path.text) < sizeof address.sun_path);
	memcpy(address.sun_path, path.text, strlen(path.text));
	return address;
}

struct scratch_path scratch_write(const char *name, struct bytes content)
{
	struct scratch_path path = scratch_path(name);
	FILE *file = fopen(path.text, "we");
	REQUIRE(file);
	REQUIRE(!content.size || fwrite(content.data, content.size, 1, file) == 1);
	REQUIRE(fclose(file) == 0);
	return path;
}

static int remove_one(const char *path, const struct stat *facts, int type, struct FTW *place)
{
	(void)facts, (void)type, (void)place;
	return remove(path);
}

void scratch_remove(const char *name)
{
	nftw(scratch_path(name).text, remove_one, OPEN_FOLDERS_MAX, FTW_DEPTH | FTW_PHYS);
}
