/* The tests' entities: a plain list that shares nothing with the relay or the client. */
#pragma once

#include "protocol/schema.h"
#include "protocol/state.h"

struct point {
	double x, y;
};

struct test_entity {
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
struct entity_list {
	struct test_entity *all;
	unsigned count, capacity;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `name` is a declarator */
#define for_each_entity(name, entities) \
	for (struct test_entity *name = (entities)->all; \
	     name && name < (entities)->all + (entities)->count; name++)
/* NOLINTEND(bugprone-macro-parentheses) */

struct test_entity *entity_list_find(const struct entity_list *entities, uint32_t id);
struct test_entity *entity_list_add(struct entity_list *entities, const struct test_entity *entity);
void entity_list_remove(struct entity_list *entities, struct test_entity *entity);
void entity_list_copy(struct entity_list *to, const struct entity_list *from);
void entity_list_clear(struct entity_list *entities);

struct test_entity test_entity_blank(const struct schema *schema, uint32_t id, uint16_t owner,
				     uint8_t flags);
struct bytes test_entity_get(const struct schema *schema, const struct test_entity *entity,
			     unsigned property);
void test_entity_set(const struct schema *schema, struct test_entity *entity, unsigned property,
		     struct bytes value);
struct point test_entity_position(const struct schema *schema, const struct test_entity *entity);

/* Takes a mask and its values off the wire, and gives the mask. */
uint32_t test_entity_read(const struct schema *schema, struct test_entity *entity,
			  struct reader *values);

/* The properties in which they differ. */
uint32_t test_entity_compare(const struct schema *schema, const struct test_entity *a,
			     const struct test_entity *b);
void test_entity_print(const struct schema *schema, const char *label,
		       const struct test_entity *entity);

struct kind test_kind(const struct schema *schema, uint8_t flags);

/* Stores element `index` of a numeric value, as a game has it. */
void element_store(const struct property *property, uint8_t *value, unsigned index, double number);
