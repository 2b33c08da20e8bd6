/* The dashboard's files, which embed-assets builds into the program. */
#pragma once

struct asset {
	const char *path, *content_type;
	const char *text;
};

/* Ends with one that has no path. */
extern const struct asset ASSETS[];
