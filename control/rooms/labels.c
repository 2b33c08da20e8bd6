#include "control/rooms/labels.h"

#include <assert.h>

#include "control/base/memory.h"

_Static_assert(LABELS_TEXT_BYTES >= (NAME_BYTES_MAX + 1) * LABELS_MAX, "any room's labels fit");

void labels_store(struct room_identity *identity, const json_t *array)
{
	assert(json_array_size(array) <= LABELS_MAX);
	memset(identity->labels, 0, sizeof identity->labels);
	for (size_t i = 0; i < json_array_size(array); i++) {
		size_t used = strlen(identity->labels);
		format_into(identity->labels + used, sizeof identity->labels - used, "%s%s",
			    i ? "," : "", json_string_value(json_array_get(array, i)));
	}
}

struct label_list labels_from_text(const char *text)
{
	struct label_list list = {0};
	config_read_labels(&list, (struct config_value){.text = text}, &(struct error){0});
	return list;
}

struct label_list labels_from_json(const json_t *array)
{
	struct label_list list = {0};
	for (; list.count < json_array_size(array) && list.count < LABELS_MAX; list.count++)
		format_into(list.labels[list.count], sizeof *list.labels, "%s",
			    json_string_value(json_array_get(array, list.count)) ?: "");
	return list;
}

json_t *labels_to_json(const struct label_list *list)
{
	json_t *array = json_array();
	for (unsigned i = 0; i < list->count; i++)
		json_array_append_new(array, json_string(list->labels[i]));
	return array;
}

bool labels_include(const struct label_list *list, const struct label_list *wanted)
{
	for (unsigned i = 0; i < wanted->count; i++) {
		bool found = false;
		for (unsigned j = 0; j < list->count; j++)
			found |= strcmp(list->labels[j], wanted->labels[i]) == 0;
		if (!found)
			return false;
	}
	return true;
}
