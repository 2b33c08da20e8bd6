simulator = declare_dependency(
  link_with: static_library('simulator',
                            files('control.c', 'disk.c', 'fleet.c', 'log_check.c', 'network.c', 'player.c',
                                  'faults.c', 'loss_check.c', 'outages.c', 'session_game.c', 'world.c',
                                  '../../control/fleet/takeover_policy.c',
                                  'model/agent.c', 'model/directory.c', 'model/forgotten_room.c',
                                  'model/handover.c', 'model/lease.c',
                                  'model/mirror.c', 'model/peers.c', 'model/probes.c', 'model/reaper.c',
                                  'model/redis.c', 'model/standbys.c', 'model/takeover.c'),
                            dependencies: [checked_rooms, client]),
  dependencies: [checked_rooms, client])

scenario = declare_dependency(sources: files('scenario.c'), dependencies: [simulator, cmocka])

tap_env = {'CMOCKA_MESSAGE_OUTPUT': 'TAP'}
# Perturbing would touch the 2 MB that each of a large room's clients reserves for history.
large_room_env = tap_env + {'MALLOC_PERTURB_': '0'}

foreach name, seeds : {'chaos': '200', 'fleet_chaos': '130'}
  test(name, executable(name, name + '.c', dependencies: simulator), args: ['1', seeds],
       suite: 'sim', timeout: 240)
endforeach

test('session',
     executable('test_session', 'test_session.c', dependencies: scenario,
                link_args: '-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=tickrelay_session_update'),
     suite: 'sim', protocol: 'tap', env: tap_env, timeout: 240)

foreach name : ['frame_clock', 'history', 'holds', 'loading', 'migration', 'previews',
                'overload', 'reflection', 'rejoin', 'results', 'rooms',
                'start', 'timing', 'trust', 'versions', 'takeover', 'forgotten_rooms']
  test(name,
       executable('test_' + name, 'test_' + name + '.c', dependencies: scenario,
                  link_args: name == 'takeover' ? ['-Wl,--wrap=record_chain'] : []),
       suite: 'sim', protocol: 'tap', env: tap_env, timeout: 240)
endforeach

test('backoff',
     executable('test_backoff', 'test_backoff.c', dependencies: scenario,
                link_args: '-Wl,--wrap=tickrelay_transmit,--wrap=tickrelay_receive'),
     suite: 'sim', protocol: 'tap', env: tap_env, timeout: 240)

test('large_rooms', executable('test_large_rooms', 'test_large_rooms.c', dependencies: scenario),
     suite: 'sim', protocol: 'tap', env: large_room_env, timeout: 240)

test('liveness', executable('test_liveness', 'test_liveness.c', dependencies: scenario),
     suite: 'sim', protocol: 'tap', env: tap_env, timeout: 240)

subdir('messages')
subdir('state')
