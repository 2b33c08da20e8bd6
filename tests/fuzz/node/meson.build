node_wraps = []
foreach function : ['disk_submit', 'http_answer_waiting', 'log_info', 'log_warning',
                    'probes_find_dead', 'randombytes_buf', 'visitors_cut_off']
  node_wraps += '-Wl,--wrap=' + function
endforeach

whole_node = declare_dependency(
  link_whole: static_library('whole_node',
                             files('dataplane.c', 'engine.c', 'node.c', 'players.c', 'redis.c'),
                             dependencies: [client, control_dependencies]),
  link_args: node_wraps,
  dependencies: [client, control, rooms, scratch_folder])
