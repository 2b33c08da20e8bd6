#include "rooms/scene/scene.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
enum engine_error scene_create(struct room *room, struct bytes schema)
{
	return 0;
}
void scene_free(struct room *room)
{
}
uint32_t scene_era(const struct room *room)
{
	return 0;
}
uint64_t scene_serve(struct room *room, bool ticked)
{
	return UINT64_MAX;
}
uint64_t scene_review(struct room *room)
{
	return UINT64_MAX;
}
void scene_note_connection(struct room *room, struct seat *seat)
{
}
void scene_note_departure(struct room *room, struct seat *seat)
{
}
bool scene_take_edit(struct room *room, struct seat *seat, struct part *edit)
{
	return false;
}
void scene_take_held(struct room *room, struct seat *seat, struct reader *body)
{
}
struct seat *scene_host(const struct room *room)
{
	return 0;
}
bool scene_is_near(const struct room *room, const struct seat *seat, const struct seat *other)
{
	return false;
}
void scene_save(const struct room *room, struct writer *body, bool handover)
{
}
bool scene_load(struct room *room, struct part *part)
{
	return true;
}
