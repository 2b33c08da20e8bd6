# Each rule must fire for the node "ill", and not for the node "well".
rule_files:
  - alerts.yml

tests:
  - interval: 1m
    input_series:
      - {series: 'up{instance="ill",job="tickrelay"}', values: 0x40}
      - {series: 'up{instance="well",job="tickrelay"}', values: 1x40}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{alertname="TickrelayControlDown",instance="ill"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'tickrelay_healthy{instance="ill"}', values: 0x40}
      - {series: 'tickrelay_healthy{instance="well"}', values: 1x40}
      - {series: 'tickrelay_state{instance="ill",state="stalled"}', values: 1x40}
      - {series: 'tickrelay_state{instance="well",state="stalled"}', values: 1x40}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{alertname="TickrelayUnhealthy",instance="ill"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'tickrelay_redis_connected{instance="ill"}', values: 0x40}
      - {series: 'tickrelay_redis_connected{instance="well"}', values: 1x40}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{alertname="TickrelayRedisAway",instance="ill"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'tickrelay_gateway_resolved{instance="ill"}', values: 0x40}
      - {series: 'tickrelay_gateway_resolved{instance="well"}', values: 1x40}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{alertname="TickrelayGatewayUnresolved",instance="ill"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'tickrelay_tick_lateness_seconds_bucket{instance="ill",le="0.004096"}', values: 0+900x40}
      - {series: 'tickrelay_tick_lateness_seconds_bucket{instance="well",le="0.004096"}', values: 0+995x40}
      - {series: 'tickrelay_tick_lateness_seconds_bucket{instance="ill",le="0.008192"}', values: 0+1000x40}
      - {series: 'tickrelay_tick_lateness_seconds_bucket{instance="well",le="0.008192"}', values: 0+1000x40}
      - {series: 'tickrelay_tick_lateness_seconds_bucket{instance="ill",le="+Inf"}', values: 0+1000x40}
      - {series: 'tickrelay_tick_lateness_seconds_bucket{instance="well",le="+Inf"}', values: 0+1000x40}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{alertname="TickrelayTicksLate",instance="ill"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'tickrelay_busy_seconds_total{instance="ill"}', values: 0+50x40}
      - {series: 'tickrelay_busy_seconds_total{instance="well"}', values: 0+45x40}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{alertname="TickrelayCoreBusy",instance="ill"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'tickrelay_load_ratio{instance="ill"}', values: 0.95x40}
      - {series: 'tickrelay_load_ratio{instance="well"}', values: 0.85x40}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{alertname="TickrelayNearlyFull",instance="ill"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'tickrelay_drops_total{instance="ill",reason="tx_full"}', values: 0+120x40}
      - {series: 'tickrelay_drops_total{instance="well",reason="tx_full"}', values: 0+30x40}
      - {series: 'tickrelay_drops_total{instance="ill",reason="bad_tag"}', values: 0+9000x40}
      - {series: 'tickrelay_drops_total{instance="well",reason="bad_tag"}', values: 0+9000x40}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{alertname="TickrelayShedding",instance="ill"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'tickrelay_nic_rx_missed_total{instance="ill"}', values: 0+120x40}
      - {series: 'tickrelay_nic_rx_missed_total{instance="well"}', values: 0+30x40}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{alertname="TickrelayNicMissesPackets",instance="ill"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'tickrelay_pool_buffers_in_use{instance="ill",pool="packets"}', values: 95x40}
      - {series: 'tickrelay_pool_buffers_in_use{instance="well",pool="packets"}', values: 85x40}
      - {series: 'tickrelay_pool_buffers{instance="ill",pool="packets"}', values: 100x40}
      - {series: 'tickrelay_pool_buffers{instance="well",pool="packets"}', values: 100x40}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{alertname="TickrelayPoolLow",instance="ill"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'tickrelay_link_losses_total{instance="ill"}', values: 0+1x40}
      - {series: 'tickrelay_link_losses_total{instance="well"}', values: 0+0x40}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{alertname="TickrelayLinkFlaps",instance="ill"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'tickrelay_bond_members_up{instance="ill"}', values: 1x40}
      - {series: 'tickrelay_bond_members_up{instance="well"}', values: 2x40}
      - {series: 'tickrelay_bond_members{instance="ill"}', values: 2x40}
      - {series: 'tickrelay_bond_members{instance="well"}', values: 2x40}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{alertname="TickrelayBondDegraded",instance="ill"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'tickrelay_replays_incomplete_total{instance="ill"}', values: 0+1x40}
      - {series: 'tickrelay_replays_incomplete_total{instance="well"}', values: 0+0x40}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{alertname="TickrelayReplaysIncomplete",instance="ill"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'tickrelay_events_dropped_total{instance="ill"}', values: 0+1x40}
      - {series: 'tickrelay_events_dropped_total{instance="well"}', values: 0+0x40}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{alertname="TickrelayEventsLost",instance="ill"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'tickrelay_rooms_unprotected{instance="ill"}', values: 5x40}
      - {series: 'tickrelay_rooms_unprotected{instance="well"}', values: 0x40}
      - {series: 'tickrelay_rooms_unprotected{instance="alone"}', values: 5x40}
      - {series: 'tickrelay_fleet_nodes{instance="ill"}', values: 2x40}
      - {series: 'tickrelay_fleet_nodes{instance="well"}', values: 2x40}
      - {series: 'tickrelay_fleet_nodes{instance="alone"}', values: 1x40}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{alertname="TickrelayCannotLoseNode",instance="ill"}', value: 1}]
