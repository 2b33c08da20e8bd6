simulator = declare_dependency(
  link_with: static_library('simulator',
                            files('control.c', 'fleet.c', 'ledger.c', 'network.c', 'player.c',
                                  'trouble.c', 'world.c', '../../control/fleet/succession.c'),
                            dependencies: [checked_rooms, client]),
  dependencies: [checked_rooms, client])

stage = declare_dependency(sources: files('stage.c'), dependencies: [simulator, cmocka])

tap_env = {'CMOCKA_MESSAGE_OUTPUT': 'TAP'}
# Perturbing would touch the 2 MB that each of a crowd's clients reserves for history.
crowd_env = tap_env + {'MALLOC_PERTURB_': '0'}

foreach name : ['chaos', 'fleet_chaos']
  test(name, executable(name, name + '.c', dependencies: simulator), args: ['1', '200'],
       suite: 'sim', timeout: 240)
endforeach

foreach name : ['holds', 'moves', 'overload', 'reflection', 'rejoin', 'results', 'rooms', 'start',
                'timing', 'trust', 'versions', 'witnesses']
  test(name,
       executable('test_' + name, 'test_' + name + '.c', dependencies: stage,
                  link_args: name == 'witnesses' ? ['-Wl,--wrap=record_chain'] : []),
       suite: 'sim', protocol: 'tap', env: tap_env, timeout: 240)
endforeach

test('large_rooms', executable('test_large_rooms', 'test_large_rooms.c', dependencies: stage),
     suite: 'sim', protocol: 'tap', env: crowd_env, timeout: 240)

test('liveness', executable('test_liveness', 'test_liveness.c', dependencies: stage),
     suite: 'sim', protocol: 'tap', env: tap_env, timeout: 240)

subdir('mail')
subdir('state')
