mailbox_sources = files('mailbox.c', 'posting.c')
