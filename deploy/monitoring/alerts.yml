# Prometheus alert rules. Test a change with: promtool test rules alerts.test.yml
groups:
  - name: tickrelay
    rules:
      - alert: TickrelayControlDown
        expr: up{job="tickrelay"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Control does not answer
          description: Matches go on, but none can start here. See the log of tickrelay-control.

      - alert: TickrelayUnhealthy
        expr: tickrelay_state and ignoring (state) tickrelay_healthy == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The node can't carry matches
          description: The state label says why, and `tickrelay status` what to do.

      - alert: TickrelayRedisAway
        expr: tickrelay_redis_connected == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Redis is away
          description: Matches go on, but none can start. `tickrelay status` shows the error.

      - alert: TickrelayGatewayUnresolved
        expr: tickrelay_gateway_resolved == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The gateway does not answer
          description: Check the gateway and VLAN settings, and the switch.

      - alert: TickrelayTicksLate
        expr: histogram_quantile(0.99, rate(tickrelay_tick_lateness_seconds_bucket[5m])) > 0.005
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: One tick in a hundred is over 5 ms late
          description: The core is overloaded or shared. Isolate it, or add cores.

      - alert: TickrelayCoreBusy
        expr: rate(tickrelay_busy_seconds_total[5m]) > 0.8
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A core is over 80% busy
          description: Add cores or nodes.

      - alert: TickrelayNearlyFull
        expr: tickrelay_load_ratio > 0.9
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The node is over 90% full
          description: A full node refuses new rooms. Add a node, or raise its limits.

      - alert: TickrelayCannotLoseNode
        expr: tickrelay_rooms_unprotected > 0 and tickrelay_fleet_nodes > 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The fleet could not take over all of this node's rooms
          description: A crash would end matches. Add a node that has the rooms' labels.

      - alert: TickrelayShedding
        expr: rate(tickrelay_drops_total{reason=~"handoff_full|no_buffer|tx_full"}[5m]) > 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The relay drops good packets
          description: A ring, pool or transmit queue is full, as the reason label says.

      - alert: TickrelayNicMissesPackets
        expr: rate(tickrelay_nic_rx_missed_total[5m]) > 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The NIC drops packets before a core sees them
          description: Raise rx_descriptors, or add cores.

      - alert: TickrelayPoolLow
        expr: tickrelay_pool_buffers_in_use{pool!="chunks"} / tickrelay_pool_buffers > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A pool of packet buffers is over 90% used
          description: Check that the link keeps up with what is sent.

      - alert: TickrelayLinkFlaps
        expr: increase(tickrelay_link_losses_total[15m]) > 2
        labels: {severity: warning}
        annotations:
          summary: The link keeps going down
          description: Check the cable, the optics and the switch.

      - alert: TickrelayBondDegraded
        expr: tickrelay_bond_members_up < tickrelay_bond_members
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A bonded port has no link
          description: Check its cable and the switch.

      - alert: TickrelayReplaysIncomplete
        expr: increase(tickrelay_replays_incomplete_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Replays miss frames
          description: Check the space and speed of the disk under data_dir.

      - alert: TickrelayEventsLost
        expr: increase(tickrelay_events_dropped_total[15m]) > 0 or increase(tickrelay_events_lost_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Events did not reach Redis
          description: Control or Redis was away. Have the matchmaker compare its rooms with `list`.
