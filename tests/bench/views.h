/* What the real clients of state rooms see, judged against where every player really is. */
#pragma once

#include "tests/bench/load_generator.h"

/* Ends the program unless each sees all who are near, freshly, and nobody who is far. */
void views_check(const struct load_generator *generator);
