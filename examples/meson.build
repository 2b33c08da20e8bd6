executable('example-player', 'player.c', dependencies: client)
executable('example-ball', 'ball/ball.c', dependencies: [client, cc.find_library('m')])
executable('example-move-authority', 'click-to-move/authority.c', 'click-to-move/map.c',
           dependencies: client)
executable('example-move-player', 'click-to-move/player.c', dependencies: client)
executable('example-duel', 'duel/game.c', 'duel/main.c', 'duel/rules.c', 'duel/terminal.c',
           dependencies: client)
