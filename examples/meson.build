executable('example-player', 'player.c', dependencies: client)
