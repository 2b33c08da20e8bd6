mail_sources = files('audience.c', 'boxes.c', 'delivery.c', 'handover.c', 'heap.c', 'intake.c',
                     'mail.c', 'recovery.c', 'sorting.c')
