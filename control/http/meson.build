dashboard = custom_target(
  'dashboard',
  input: files(
    'dashboard/chart.js',
    'dashboard/dom.js',
    'dashboard/fleet.js',
    'dashboard/format.js',
    'dashboard/icon.svg',
    'dashboard/index.html',
    'dashboard/main.js',
    'dashboard/overview.js',
    'dashboard/plots.js',
    'dashboard/relay.js',
    'dashboard/rooms.js',
    'dashboard/search.js',
    'dashboard/seats.js',
    'dashboard/style.css',
  ),
  output: 'assets.c',
  command: [find_program('embed-assets'), '@INPUT@'],
  capture: true)

http_sources = [
  dashboard,
  files(
    'connection_limit.c',
    'fleet_pages.c',
    'metrics.c',
    'reply.c',
    'room_pages.c',
    'server.c',
    'status.c',
  ),
]
