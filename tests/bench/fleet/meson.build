# The real dataplane, with three of its calls diverted to stand_in/hooks.c.
executable('stand-in-dataplane',
           files('../../../dataplane/main.c', 'stand_in/device.c', 'stand_in/evidence.c',
                 'stand_in/game_input.c', 'stand_in/hooks.c', 'stand_in/orders.c',
                 'stand_in/players.c', 'stand_in/virtual_clock.c'),
           dependencies: dataplane,
           link_args: '-Wl,--wrap=socket_device_open,--wrap=worker_poll,--wrap=engine_command')
