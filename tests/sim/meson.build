simulator = declare_dependency(
  link_with: static_library('simulator',
                            files('control.c', 'ledger.c', 'network.c', 'player.c', 'world.c'),
                            dependencies: [rooms, client]),
  dependencies: [rooms, client])

chaos = executable('chaos', 'chaos.c', dependencies: simulator)
test('chaos', chaos, args: ['1', '300'], suite: 'sim', timeout: 240)

foreach name : ['rejoin', 'rooms', 'timing', 'trust']
  test(name,
       executable('test_' + name, 'test_' + name + '.c', 'stage.c',
                  dependencies: [simulator, cmocka]),
       suite: 'sim', protocol: 'tap', env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'}, timeout: 240)
endforeach
