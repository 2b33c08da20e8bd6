executable('three-languages-player', 'player.c', dependencies: client)
