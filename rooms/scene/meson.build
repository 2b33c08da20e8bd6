scene_sources = files('scene.c')
