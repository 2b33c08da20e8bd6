executable('three-languages-player', 'player.c', dependencies: client)
executable('three-languages-session-player', 'session_player.c', dependencies: client)
