mailbox_sources = files('mailbox.c')
