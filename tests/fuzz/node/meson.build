node_wraps = []
foreach function : ['connector_start', 'disk_submit', 'evutil_parse_sockaddr_port', 'job_free',
                    'job_new', 'log_info', 'log_warning', 'peer_tls_connect', 'probes_find_dead',
                    'randombytes_buf']
  node_wraps += '-Wl,--wrap=' + function
endforeach

whole_node = declare_dependency(
  link_whole: static_library('whole_node',
                             files('dataplane.c', 'engine.c', 'node.c', 'players.c', 'redis.c',
                                   'sentinel.c'),
                             dependencies: [client, control_dependencies]),
  link_args: node_wraps,
  dependencies: [client, control, checked_rooms, scratch_folder])
