/* The length of an array. */
#pragma once

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
