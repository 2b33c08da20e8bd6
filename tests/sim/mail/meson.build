register = static_library('register', 'register.c', dependencies: simulator)

test('mail_chaos',
     executable('mail_chaos', 'mail_chaos.c', link_with: register, dependencies: simulator),
     args: ['1', '60'], suite: 'sim', timeout: 240)

foreach name : ['messages', 'message_guards', 'state_messages']
  test(name,
       executable('test_' + name, 'test_' + name + '.c', 'parlour.c', link_with: register,
                  dependencies: stage),
       suite: 'sim', protocol: 'tap', env: name == 'state_messages' ? crowd_env : tap_env,
       timeout: 240)
endforeach
