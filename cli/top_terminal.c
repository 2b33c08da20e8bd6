#include "cli/top_terminal.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

#include "control/base/memory.h"

/* The other screen, no cursor and no wrapping, and back. */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[?7h\033[?25h\033[?1049l"
#define CLEAR_LINE "\033[2K"

enum { USUAL_ROWS = 24 };

static struct termios usual_mode;
static bool has_keyboard;
static int signals = -1;

static void watch_signals(void)
{
	static const int WATCHED[] = {SIGINT, SIGTERM, SIGQUIT, SIGHUP, SIGTSTP, SIGWINCH};
	sigset_t set;
	sigemptyset(&set);
	for (size_t i = 0; i < COUNT_OF(WATCHED); i++)
		sigaddset(&set, WATCHED[i]);
	sigprocmask(SIG_BLOCK, &set, NULL);
	signals = signalfd(signals, &set, SFD_CLOEXEC);
}

void terminal_enter(void)
{
	watch_signals();
	has_keyboard = tcgetattr(STDIN_FILENO, &usual_mode) == 0;
	if (has_keyboard) {
		struct termios mode = usual_mode;
		mode.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
		mode.c_cc[VMIN] = 1;
		tcsetattr(STDIN_FILENO, TCSANOW, &mode);
	}
	fputs(ENTER, stdout);
}

void terminal_leave(void)
{
	fputs(LEAVE, stdout);
	fflush(stdout);
	if (has_keyboard)
		tcsetattr(STDIN_FILENO, TCSANOW, &usual_mode);
}

void terminal_show(const char *text)
{
	struct winsize size = {0};
	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	unsigned rows = size.ws_row ? size.ws_row : USUAL_ROWS;

	for (unsigned row = 1; row <= rows; row++) {
		size_t length = strcspn(text, "\n");
		printf("\033[%uH" CLEAR_LINE "%.*s", row, (int)length, text);
		text += length + (text[length] == '\n');
	}
	fflush(stdout);
}

static bool handle_signal(void)
{
	struct signalfd_siginfo caught;
	if (read(signals, &caught, sizeof caught) != sizeof caught)
		return false;
	if (caught.ssi_signo != SIGTSTP)
		return caught.ssi_signo == SIGWINCH;
	terminal_leave();
	(void)raise(SIGSTOP);
	terminal_enter();
	return true;
}

bool terminal_wait(unsigned ms)
{
	struct pollfd sources[] = {{.fd = signals, .events = POLLIN},
				   {.fd = has_keyboard ? STDIN_FILENO : -1, .events = POLLIN}};
	if (poll(sources, COUNT_OF(sources), (int)ms) <= 0)
		return true;
	if (sources[0].revents)
		return handle_signal();
	char keys[64];
	ssize_t count = read(STDIN_FILENO, keys, sizeof keys);
	return count > 0 && !memchr(keys, 'q', (size_t)count);
}
