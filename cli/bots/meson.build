bots_library = static_library(
  'bots',
  files(
    'agent.c',
    'bot.c',
    'bots.c',
    'checks.c',
    'game.c',
    'group.c',
    'lockstep_bot.c',
    'message_tracker.c',
    'state_bot.c',
    'world.c',
  ),
  include_directories: root_include,
  dependencies: [client, common, cc.find_library('m')])

bots = declare_dependency(link_with: bots_library, dependencies: client)
