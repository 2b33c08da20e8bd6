/* The terminal while `tickrelay top` has it: a screen of its own, single keys and signals. */
#pragma once

#include <stdbool.h>

void terminal_enter(void);
void terminal_leave(void);

/* Replaces the screen with as many of the lines as fit. Long ones are cut. */
void terminal_show(const char *text);

/* Returns after that time, or sooner if the screen needs drawing. False if it is time to quit. */
bool terminal_wait(unsigned ms);
