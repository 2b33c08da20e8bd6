#include "terminal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

/* A press is held, as a finger would hold it, since an input that comes late is not stepped. */
enum { LUNGE_TICKS = 5 };

static struct termios original;

static void restore(void)
{
	tcsetattr(STDIN_FILENO, TCSAFLUSH, &original);
}

bool terminal_open(void)
{
	if (tcgetattr(STDIN_FILENO, &original))
		return false;
	struct termios raw = original;
	raw.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
	raw.c_cc[VMIN] = raw.c_cc[VTIME] = 0;
	atexit(restore);
	return !tcsetattr(STDIN_FILENO, TCSANOW, &raw);
}

uint8_t terminal_read_keys(void)
{
	static uint8_t walk;
	static int lunge_ticks;
	for (char key; read(STDIN_FILENO, &key, 1) == 1;) {
		if (key == ' ')
			lunge_ticks = LUNGE_TICKS;
		else
			walk = key == 'a' ? KEY_LEFT : key == 'd' ? KEY_RIGHT : 0;
	}
	if (!lunge_ticks)
		return walk;
	lunge_ticks--;
	return walk | KEY_LUNGE;
}

void terminal_draw(const struct duel *duel)
{
	enum { CELLS = PISTE / CELL };
	char line[CELLS];
	memset(line, '_', sizeof line);
	for (int side = 0; side < 2; side++) {
		const struct fencer *fencer = &duel->fencers[side];
		int cell = fencer->position / CELL, forward = side ? -1 : 1;
		int blade = fencer_is_extended(fencer) ? REACH / CELL : 1;
		for (int at = cell; blade-- >= 0 && at >= 0 && at < CELLS; at += forward)
			line[at] = "-@"[at == cell];
	}
	printf("\r%d %.*s %d ", duel->fencers[0].score, CELLS, line, duel->fencers[1].score);
}

void terminal_beep(void)
{
	putchar('\a');
}
