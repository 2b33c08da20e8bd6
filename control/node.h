/*
 * Control's modules. node.c gives each what it uses, and listeners.c carries what a lower one
 * reports to those above it. Only the disk's threads run outside the one event loop.
 */
#pragma once

#include "control/api/consumer.h"
#include "control/http/server.h"
#include "control/migration/history_fetch.h"
#include "control/migration/reaper.h"
#include "control/migration/takeover.h"
#include "control/migration/target.h"

struct node {
	struct config config;
	struct fleet_keys keys;
	struct keyspace keyspace;
	struct event_base *loop;

	struct mirror mirror;
	struct replays *replays;

	struct lease lease;
	struct peers peers;
	struct standbys standbys;
	struct directory directory;
	struct write_queue write_queue;
	struct events events;
	struct gateways *gateways;

	struct peer_rpc rpc;
	struct history_server history_server;
	struct history_fetcher history_fetcher;
	struct migration_source source;
	struct migration_target target;
	struct takeover_arbiter arbiter;
	struct reaper reaper;
	struct drain drain;

	struct searches searches;
	struct api api;
	struct consumer *consumer;
	struct status_sources status;
	struct http *http;
};

/* Needs `config`, `keys` and `loop`. Nothing happens until the loop runs. */
bool node_start(struct node *node, struct error *error);

void listeners_attach(struct node *node);
