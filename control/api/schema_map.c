/* A schema's position, and what needs one: the grid, the speed limit and the walls. */
#include <float.h>
#include <math.h>

#include "control/api/schema.h"
#include "control/api/values.h"
#include "protocol/numbers.h"

static bool read_position(struct schema *schema, const json_t *value, struct error *error)
{
	const char *name = "position";
	if (value && !value_to_name(&name, value, PROPERTY_NAME_BYTES_MAX, error))
		return false;
	schema->position = schema_find_property(schema, name);
	if (schema->position == NO_PROPERTY)
		return !value ||
		       fail(error, "no property is named \"%s\"; name the one that holds x and y",
			    name);

	const struct property *position = &schema->properties[schema->position];
	if (property_is_a_point(position))
		return true;
	return fail(error,
		    "the property \"%s\" can't hold x and y; give it a numeric type and a length "
		    "of 2 or more%s",
		    name, value ? "" : ", or another name");
}

static bool check_has_position(const struct schema *schema, struct error *error)
{
	return schema->position != NO_PROPERTY ||
	       fail(error, "needs a position; add a property named \"position\", or name one in "
			   "\"position\"");
}

static bool check_is_bounded(const struct schema *schema, struct error *error)
{
	if (!check_has_position(schema, error))
		return false;
	const struct property *position = &schema->properties[schema->position];
	return (position->min > -FLT_MAX && position->max < FLT_MAX) ||
	       fail(error, "needs a bounded position; give the property \"%s\" a min and a max",
		    position->name);
}

static bool read_measure(float *measure, const json_t *value, struct error *error)
{
	double real;
	if (!value_to_real(&real, value, 0, FLT_MAX, error))
		return false;
	*measure = (float)real;
	return real == 0 || real >= FLT_MIN ||
	       fail(error, "%.15g is too small for an f32; use smaller units", real);
}

static bool read_grid(struct schema *schema, const json_t *value, struct error *error)
{
	if (!read_measure(&schema->cell_size, value, error))
		return false;
	if (schema->cell_size == 0)
		return true;
	if (!check_is_bounded(schema, error))
		return false;
	const struct property *position = &schema->properties[schema->position];
	double span = position->max - position->min;
	return schema_grid_side(schema) <= GRID_SIDE_MAX ||
	       fail(error,
		    "%g cuts the position's %.10g..%.10g into more than %d cells a side; raise it "
		    "to %.10g, or narrow the range",
		    schema->cell_size, position->min, position->max, GRID_SIDE_MAX,
		    ceil(span / GRID_SIDE_MAX));
}

static bool check_row(const json_t *row, struct error *error)
{
	if (!json_is_string(row))
		return fail(error, "got %s; give a string, such as \"..#.\"", value_kind(row));
	size_t good = strspn(json_string_value(row), ".#");
	return good == json_string_length(row) ||
	       fail(error, "column %zu is neither # nor a dot; write # for blocked and . for open",
		    good);
}

static bool measure_rows(struct walls *walls, const json_t *rows, struct error *error)
{
	size_t count = json_array_size(rows), columns = 0;
	if (!json_is_array(rows))
		return fail(error,
			    "rows: %s%s; give an array of strings, such as [\"..#.\",\"....\"]",
			    rows ? "got " : "missing", rows ? value_kind(rows) : "");
	for (size_t i = 0; i < count; i++) {
		if (!check_row(json_array_get(rows, i), error))
			return fail(error, "rows[%zu]: %s", i, error->text);
		columns = max(columns, json_string_length(json_array_get(rows, i)));
	}
	if (!columns)
		return fail(error, "rows: has no cell; add some, or leave \"walls\" out");
	if (max(columns, count) > UINT16_MAX || columns * count > WALL_CELLS_MAX)
		return fail(error,
			    "rows: has %zu by %zu cells, and the most is %d in all and %d a side; "
			    "use larger cells",
			    columns, count, WALL_CELLS_MAX, UINT16_MAX);
	walls->columns = (uint16_t)columns;
	walls->rows = (uint16_t)count;
	return true;
}

static bool read_walls(struct walls *walls, const json_t *object, uint8_t *blocked,
		       struct error *error)
{
	static const char *const KEYS[] = {"cell_size", "rows", NULL};
	const json_t *size = value_at(object, "cell_size"), *rows = value_at(object, "rows");

	if (!value_check_keys(object, KEYS, error))
		return false;
	if (size && !read_measure(&walls->cell_size, size, error))
		return fail(error, "cell_size: %s", error->text);
	if (walls->cell_size == 0)
		return fail(error, "cell_size: %s; give a cell's side, as in \"cell_size\":10",
			    size ? "is 0" : "missing");
	if (!measure_rows(walls, rows, error))
		return false;
	for (size_t row = 0; row < walls->rows; row++) {
		size_t bit = row * walls->columns;
		for (const char *cell = json_string_value(json_array_get(rows, row)); *cell;
		     cell++, bit++)
			blocked[bit / 8] |= (*cell == '#') << bit % 8;
	}
	walls->blocked = blocked;
	return true;
}

bool schema_map_read(struct schema *schema, const json_t *object, uint8_t *blocked,
		     struct error *error)
{
	const json_t *grid = value_at(object, "cell_size"), *speed = value_at(object, "max_speed");
	const json_t *walls = value_at(object, "walls");

	if (!read_position(schema, value_at(object, "position"), error))
		return fail(error, "position: %s", error->text);
	if (grid && !read_grid(schema, grid, error))
		return fail(error, "cell_size: %s", error->text);
	if (speed && (!read_measure(&schema->max_speed, speed, error) ||
		      (schema->max_speed != 0 && !check_has_position(schema, error))))
		return fail(error, "max_speed: %s", error->text);
	if (!walls)
		return true;
	if (!json_is_object(walls))
		return fail(error, "walls: got %s; give an object with cell_size and rows",
			    value_kind(walls));
	if (!check_is_bounded(schema, error))
		return fail(error, "walls: %s", error->text);
	return read_walls(&schema->walls, walls, blocked, error) ||
	       fail(error, "walls.%s", error->text);
}
