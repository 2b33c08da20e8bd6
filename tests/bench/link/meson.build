executable('link-bench',
           files('enet_network.c', 'main.c', 'play_enet.c', 'play_tickrelay.c', 'trial.c'),
           dependencies: [simulator, dependency('libenet'), dependency('jansson')],
           export_dynamic: true)
