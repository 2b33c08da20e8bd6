/* The duel's screen, speaker and keyboard. */
#pragma once

#include "rules.h"

/* False if the standard input is no terminal. */
bool terminal_open(void);

/* A terminal reports no release, so `a` and `d` walk until `s`. Space lunges. */
uint8_t terminal_read_keys(void);
void terminal_draw(const struct duel *duel);
void terminal_beep(void);
