executable('library-game', 'game.c', dependencies: tickrelay_dep)
shared_module('sleepless-clock', 'sleepless_clock.c', dependencies: dependency('dl'))
