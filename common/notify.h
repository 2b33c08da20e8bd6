/* Tells systemd how a daemon is doing, by the protocol of sd_notify(3). Else does nothing. */
#pragma once

#include <stdint.h>

void notify_ready(void);
void notify_stopping(void);

/* Puts off the timeout of a start or a stop, to at least this long from now. */
void notify_extend_timeout(uint64_t seconds);

/* How often notify_alive() is due: four times within the watchdog's timeout. 0 without one. */
uint64_t notify_interval_us(void);
void notify_alive(void);
