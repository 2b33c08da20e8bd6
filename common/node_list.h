/*
 * The file in run_dir by which control tells the gateway where the fleet's game ports are. It has
 * one address and port to a line, is replaced whole, and outlives both programs.
 */
#pragma once

#include "common/config.h"

struct node_list_path {
	char text[CONFIG_PATH_BYTES + sizeof "/game-ports.new"];
};

struct node_list_path node_list_path(const struct config *config);

bool node_list_write(const struct config *config, const struct address *ports, size_t count,
		     struct error *error);

/* The caller frees `*ports`, which is set only on success. */
bool node_list_read(const struct config *config, struct address **ports, size_t *count,
		    struct error *error);
