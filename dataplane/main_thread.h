/* What is off the packet path: signals, control's connection, the link and the statistics. */
#pragma once

#include "dataplane/capture_server.h"
#include "dataplane/control_link.h"
#include "dataplane/run_dir.h"

struct dataplane_process {
	struct config config;
	struct run_dir run_dir;
	struct device *device;
	struct workers workers;
	struct control_link control;
	struct capture_server capture_server;
	int signals; /* from main_thread_catch_signals() */
	uint64_t boot_id, started_us;
};

/* Call it before any other thread starts. Returns a descriptor, or -1. */
int main_thread_catch_signals(struct error *error);

/* Returns at SIGTERM or SIGINT. Ends the process if the device dies. */
void main_thread_serve(struct dataplane_process *dataplane);
