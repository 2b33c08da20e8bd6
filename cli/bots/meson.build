bots_library = static_library(
  'bots',
  files(
    'bot.c',
    'bots.c',
    'game.c',
    'judge.c',
    'letters.c',
    'lockstep_bot.c',
    'party.c',
    'state_bot.c',
    'walker.c',
    'world.c',
  ),
  include_directories: root_include,
  dependencies: [client, cc.find_library('m')])

bots = declare_dependency(link_with: bots_library, dependencies: client)
