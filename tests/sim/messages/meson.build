message_oracle = static_library('message_oracle', 'oracle.c', dependencies: simulator)

test('message_chaos',
     executable('message_chaos', 'message_chaos.c', link_with: message_oracle,
                dependencies: simulator),
     args: ['1', '60'], suite: 'sim', timeout: 240)

foreach name : ['messages', 'message_guards', 'state_messages']
  test(name,
       executable('test_' + name, 'test_' + name + '.c', 'fixture.c', link_with: message_oracle,
                  dependencies: scenario),
       suite: 'sim', protocol: 'tap', env: name == 'state_messages' ? large_room_env : tap_env,
       timeout: 240)
endforeach
