/* A run has at most two threads, each pinned to a processor. */
#pragma once

#include <pthread.h>

/* Call it first. Pins this thread to the last processor that it may use. */
void pin_first_thread(void);

/* Starts a thread on the one before that. */
pthread_t start_second_thread(void *(*run)(void *), void *argument);
