/*
 * Live nodes take turns to tidy up after one whose lease has lapsed. Its requests are taken over at
 * once. Its rooms are given up only if nobody has adopted them in time and its dataplane is silent.
 */
#pragma once

#include "control/node.h"

void reap_node(struct node *node, const char *dead);
