#include "rooms/mail/mail.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
void mail_free(struct room *room)
{
}
uint64_t mail_review(struct room *room)
{
	return UINT64_MAX;
}
void mail_note_connection(struct room *room, struct seat *seat, bool new_session)
{
}
void mail_note_departure(struct room *room, struct seat *seat)
{
}
void mail_save(const struct room *room, struct writer *body, bool handover)
{
}
bool mail_load(struct room *room, struct part *part)
{
	return true;
}
