/* Labels as requests and profiles have them, in a JSON array, and as a room carries them. */
#pragma once

#include "common/config_values.h"
#include "control/base/json.h"
#include "protocol/ipc.h"

/* `array` has at most LABELS_MAX checked labels, or is NULL. */
void labels_store(struct room_identity *identity, const json_t *array);

/* `text` has commas between them. */
struct label_list labels_from_text(const char *text);

/* `array` may be NULL. */
struct label_list labels_from_json(const json_t *array);
json_t *labels_to_json(const struct label_list *list);

bool labels_include(const struct label_list *list, const struct label_list *wanted);
