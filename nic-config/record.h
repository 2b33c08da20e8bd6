/* What `apply` has changed, on disk: `restore` does it again at boot, and `revert` undoes it. */
#pragma once

#include "nic-config/change.h"

/* No file is no changes. */
bool record_load(struct changes *changes, struct error *error);
bool record_save(const struct changes *changes, struct error *error);

/* Waits until no other run is changing the host. Returns a descriptor to close, or -1. */
int record_lock(struct error *error);
