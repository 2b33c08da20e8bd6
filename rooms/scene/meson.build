scene_sources = files('edits.c', 'entities.c', 'guards.c', 'handover.c', 'host.c', 'memory.c',
                      'nearby.c', 'route.c', 'scene.c', 'updates.c', 'view.c')
