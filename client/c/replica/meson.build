replica_sources = files('copies.c', 'edits.c', 'news.c', 'reading.c', 'replica.c', 'retained.c',
                        'trail.c', 'updates.c')
