/*
 * assert() is for a rule that only a fault in this program can break, and is on in every build.
 * assert_slow() is for one that costs too much on the packet path. It is on in the simulator, the
 * fuzzers and the sanitized build.
 */
#pragma once

#include <assert.h>

#ifndef SLOW_ASSERTS
#define SLOW_ASSERTS 0
#endif

#define assert_slow(condition) (SLOW_ASSERTS ? assert(condition) : (void)0)
