control_dependencies = [
  common,
  replay,
  dependency('hiredis'),
  dependency('jansson'),
  dependency('libevent'),
  dependency('libevent_openssl'),
  dependency('openssl'),
  dependency('threads'),
  cc.find_library('m'),
]

lua_scripts = custom_target(
  'lua',
  input: files(
    'fleet/lua/prelude.lua',
    'fleet/lua/beat.lua',
    'fleet/lua/claim.lua',
    'fleet/lua/claims.lua',
    'fleet/lua/finish.lua',
    'fleet/lua/forward.lua',
    'fleet/lua/list.lua',
    'fleet/lua/publish.lua',
    'fleet/lua/route.lua',
  ),
  output: 'lua.c',
  command: [find_program('embed-lua'), '@INPUT@'],
  capture: true)

control_library = static_library(
  'control',
  lua_scripts,
  files(
    'api/create.c',
    'api/job.c',
    'api/operations.c',
    'api/request.c',
    'api/roster.c',
    'api/seats.c',
    'api/values.c',
    'basics.c',
    'dataplane.c',
    'events.c',
    'fleet/connection.c',
    'fleet/dial.c',
    'fleet/directory.c',
    'fleet/intake.c',
    'fleet/keyspace.c',
    'fleet/lease.c',
    'fleet/master.c',
    'fleet/outbox.c',
    'fleet/redirect.c',
    'fleet/redis.c',
    'fleet/sentinel.c',
    'fleet/succession.c',
    'fleet/tls.c',
    'fleet/wire.c',
    'health.c',
    'http/server.c',
    'http/status.c',
    'json.c',
    'mirror.c',
    'replay/desync.c',
    'replay/disk.c',
    'replay/recorder.c',
    'replay/replay_file.c',
    'replay/replays.c',
    'replay/store.c',
    'report.c',
    'report_json.c',
    'rooms.c',
    'stats.c',
  ),
  dependencies: control_dependencies)

control = declare_dependency(link_with: control_library, dependencies: control_dependencies)

executable('tickrelay-control', 'main.c', dependencies: control, install: true)

subdir('cli')
