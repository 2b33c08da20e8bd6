/* An intrusive doubly linked list. */
#pragma once

#include <stdbool.h>

/* The list's head, or a member's link. */
struct list_link {
	struct list_link *next, *previous;
};

static inline void list_init(struct list_link *link)
{
	link->next = link->previous = link;
}

/* Of a head: the list has members. Of a member: it is in a list. */
static inline bool list_is_linked(const struct list_link *link)
{
	return link->next != link;
}

/* At the end, unless it is a member already. */
static inline void list_add(struct list_link *head, struct list_link *link)
{
	if (list_is_linked(link))
		return;
	*link = (struct list_link){head, head->previous};
	head->previous->next = link;
	head->previous = link;
}

static inline void list_remove(struct list_link *link)
{
	link->previous->next = link->next;
	link->next->previous = link->previous;
	list_init(link);
}
