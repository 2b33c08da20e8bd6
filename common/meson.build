common_dependencies = [protocol, dependency('inih'), dependency('jansson')]

common_library = static_library(
  'common',
  files(
    'config.c',
    'config_dataplane.c',
    'config_excerpt.c',
    'config_file.c',
    'config_gateway.c',
    'config_redis.c',
    'config_values.c',
    'error.c',
    'flags.c',
    'fleet_keys.c',
    'gateway_state.c',
    'lines.c',
    'log.c',
    'node_list.c',
    'notify.c',
    'prometheus.c',
    'subcommands.c',
    'table.c',
    'text.c',
  ),
  dependencies: common_dependencies)

common = declare_dependency(link_with: common_library, dependencies: common_dependencies)
