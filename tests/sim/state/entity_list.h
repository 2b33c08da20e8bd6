/* Entities as the tests keep them: a plain list that shares nothing with the relay or the client.
 */
#pragma once

#include "protocol/schema.h"
#include "protocol/state.h"

struct point {
	double x, y;
};

struct thing {
	uint32_t id;
	uint16_t owner;
	uint8_t flags;
	uint16_t sizes[PROPERTIES_MAX];
	uint8_t values[ENTITY_BYTES_MAX];

	/* In the model: its cell, and bounds on how far it may move at once. */
	int column, row;
	double min_reach, max_reach;
	uint64_t changed_us;

	/* In a mirror: its CHANGE events, and the longest wait for one. */
	unsigned changes;
	uint64_t longest_wait_us;
};

/* Adding and removing moves them. */
struct things {
	struct thing *all;
	unsigned count, capacity;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `name` is a declarator */
#define for_each_thing(name, things) \
	for (struct thing *name = (things)->all; name && name < (things)->all + (things)->count; \
	     name++)
/* NOLINTEND(bugprone-macro-parentheses) */

struct thing *things_find(const struct things *things, uint32_t id);
struct thing *things_add(struct things *things, const struct thing *thing);
void things_remove(struct things *things, struct thing *thing);
void things_copy(struct things *to, const struct things *from);
void things_clear(struct things *things);

struct thing thing_blank(const struct schema *schema, uint32_t id, uint16_t owner, uint8_t flags);
struct bytes thing_get(const struct schema *schema, const struct thing *thing, unsigned property);
void thing_set(const struct schema *schema, struct thing *thing, unsigned property,
	       struct bytes value);
struct point thing_position(const struct schema *schema, const struct thing *thing);

/* Takes a mask and its values off the wire, and gives the mask. */
uint32_t thing_read(const struct schema *schema, struct thing *thing, struct reader *values);

/* The properties in which they differ. */
uint32_t thing_compare(const struct schema *schema, const struct thing *a, const struct thing *b);
void thing_print(const struct schema *schema, const char *label, const struct thing *thing);

/* Stores element `index` of a numeric value. */
void element_store(const struct property *property, uint8_t *value, unsigned index, double number);
