executable('rollback-bench', files('direct.c', 'main.c', 'relayed.c'), dependencies: simulator)
