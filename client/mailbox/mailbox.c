#include "client/mailbox/mailbox.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
void mailbox_free(tickrelay_client *client)
{
}
void mailbox_connect(tickrelay_client *client, const struct welcome *welcome)
{
}
void mailbox_take_part(tickrelay_client *client, struct part *part, bool newest)
{
}
uint64_t mailbox_deadline(const tickrelay_client *client)
{
	return UINT64_MAX;
}
void mailbox_write(tickrelay_client *client, struct writer *parts, bool with_tick)
{
}
bool mailbox_is_flushed(const tickrelay_client *client)
{
	return true;
}
bool mailbox_next_event(tickrelay_client *client, tickrelay_event *event)
{
	return false;
}
