bots_library = static_library('bots', files('bot.c', 'bots.c', 'game.c', 'judge.c'),
                              include_directories: root_include, dependencies: client)

bots = declare_dependency(link_with: bots_library, dependencies: client)
