client_folder = meson.project_source_root() / 'client'

foreach name, sources : {
  'bots_judge': [client_folder / 'bots/game.c', client_folder / 'bots/judge.c',
                 client_folder / 'bots/letters.c', client_folder / 'bots/world.c'],
  'config': ['scratch.c'],
  'fleet_keys': ['scratch.c'],
  'socket': [client_folder / 'socket.c', client_folder / 'platform.c', client_folder / 'nat64.c'],
  'text': [],
}
  test(name,
       executable('test_' + name, 'test_' + name + '.c', sources, dependencies: [common, cmocka]),
       suite: 'common', protocol: 'tap', env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'})
endforeach
