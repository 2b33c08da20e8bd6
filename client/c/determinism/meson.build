determinism_sources = files('angles.c', 'fixed.c', 'hash.c', 'random.c')
