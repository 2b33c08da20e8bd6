/* Labels as requests and records have them, in a JSON array, and as a room carries them. */
#pragma once

#include "common/config_values.h"
#include "control/base/json.h"
#include "protocol/ipc.h"

/* `array` has at most LABELS_MAX checked labels, or is NULL. */
void labels_store(struct room_identity *identity, const json_t *array);
struct label_list labels_of_room(const struct room_identity *identity);

json_t *labels_to_json(const struct label_list *list);

/* Whether the list has every label of `array`, which may be NULL. */
bool labels_include(const struct label_list *list, const json_t *array);
