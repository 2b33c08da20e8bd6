foreach name : ['config', 'fleet_keys', 'text']
  test('common ' + name,
       executable('test_' + name, 'test_' + name + '.c', 'scratch.c',
                  dependencies: [common, cmocka]),
       protocol: 'tap', env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'})
endforeach

test('bots judge',
     executable('test_bots_judge', 'test_bots_judge.c', '../../../client/bots/game.c',
                '../../../client/bots/judge.c', dependencies: [protocol, cmocka]),
     protocol: 'tap', env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'})
