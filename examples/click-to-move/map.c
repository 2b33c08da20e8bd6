/* The map, and A* over it. */
#include "map.h"

#include <stdbool.h>
#include <stdlib.h>

/* clang-format off */
static const char MAP[MAP_HEIGHT][MAP_WIDTH + 1] = {
	"...#............",
	"...#..#####.....",
	"...#......#.###.",
	"...####...#.#.#.",
	"..........#.###.",
	"....#######.....",
	"................",
	"................",
};
/* clang-format on */

struct node {
	enum { UNSEEN, OPEN, DONE } state;
	int cost;
	struct tile before;
};

static bool is_walkable(int x, int y)
{
	return x >= 0 && x < MAP_WIDTH && y >= 0 && y < MAP_HEIGHT && MAP[y][x] == '.';
}

/* A scan will do for a map this small. A large one wants a heap. */
static bool pick_best(struct node nodes[][MAP_WIDTH], struct tile goal, struct tile *best)
{
	int min = -1;
	for (int y = 0; y < MAP_HEIGHT; y++)
		for (int x = 0; x < MAP_WIDTH; x++) {
			int estimate = nodes[y][x].cost + abs(goal.x - x) + abs(goal.y - y);
			if (nodes[y][x].state == OPEN && (min < 0 || estimate < min)) {
				min = estimate;
				*best = (struct tile){x, y};
			}
		}
	return min >= 0;
}

static void expand(struct node nodes[][MAP_WIDTH], struct tile at)
{
	static const int STEPS[4][2] = {{1, 0}, {-1, 0}, {0, 1}, {0, -1}};
	int cost = nodes[at.y][at.x].cost + 1;
	nodes[at.y][at.x].state = DONE;
	for (int i = 0; i < 4; i++) {
		int x = at.x + STEPS[i][0], y = at.y + STEPS[i][1];
		if (is_walkable(x, y) && (nodes[y][x].state == UNSEEN || cost < nodes[y][x].cost))
			nodes[y][x] = (struct node){OPEN, cost, at};
	}
}

int map_find_path(struct tile start, struct tile goal, struct tile path[PATH_TILES_MAX])
{
	struct node nodes[MAP_HEIGHT][MAP_WIDTH] = {0};
	if (!is_walkable(start.x, start.y))
		return 0;
	nodes[start.y][start.x].state = OPEN;
	for (struct tile at = start; pick_best(nodes, goal, &at); expand(nodes, at)) {
		if (at.x != goal.x || at.y != goal.y)
			continue;
		int length = nodes[at.y][at.x].cost + 1;
		for (int i = length - 1; i >= 0; i--) {
			path[i] = at;
			at = nodes[at.y][at.x].before;
		}
		return length;
	}
	return 0;
}
