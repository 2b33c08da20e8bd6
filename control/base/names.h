/* Comparing names as a person who searches would. */
#pragma once

/*
 * The name without its case, its surrounding space, and the differences between the ways to write
 * one letter. The caller frees it. NULL unless the name is UTF-8.
 */
char *name_fold(const char *name);
