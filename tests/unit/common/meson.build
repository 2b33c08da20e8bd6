client_folder = meson.project_source_root() / 'client/c/os'
bots_folder = meson.project_source_root() / 'cli/bots'

foreach name, sources : {
  'bots_checks': [bots_folder / 'game.c', bots_folder / 'checks.c',
                 bots_folder / 'message_tracker.c', bots_folder / 'world.c'],
  'config': ['scratch.c'],
  'fleet_keys': ['scratch.c'],
  'socket': [client_folder / 'socket.c', client_folder / 'udp.c', client_folder / 'tunnel.c',
             client_folder / 'platform.c', client_folder / 'nat64.c',
             client_folder / '../base/carrier_choice.c', client_folder / '../base/websocket.c',
             client_folder / '../core/ping.c'],
  'text': [],
}
  test(name, tap,
       args: executable('test_' + name, 'test_' + name + '.c', sources, dependencies: [common, cmocka]),
       suite: 'common', protocol: 'tap', env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'})
endforeach
