# The audit follows the relay's calls into a state room.
wrapped = []
foreach function : ['state_room_take_edit', 'state_room_note_departure', 'state_room_poll', 'state_room_save']
  wrapped += '-Wl,--wrap=' + function
endforeach

audit = declare_dependency(
  link_whole: static_library('audit',
                             files('audit.c', 'game.c', 'model.c', 'oracle.c', 'entity_list.c',
                                   'wire.c'),
                             dependencies: simulator),
  link_args: wrapped,
  dependencies: [simulator, meson.get_compiler('c').find_library('m')])

test('state_chaos',
     executable('state_chaos', 'state_chaos.c', 'random_play.c', 'random_schema.c',
                dependencies: audit),
     args: ['1', '48'], suite: 'sim', timeout: 240)

foreach name : ['guards', 'hosts', 'survival', 'interest', 'physics']
  test('state_' + name,
       executable('test_' + name, 'test_' + name + '.c', 'fixture.c',
                  dependencies: [audit, scenario]),
       suite: 'sim', protocol: 'tap', env: tap_env, timeout: 240)
endforeach
