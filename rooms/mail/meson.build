mail_sources = files('mail.c')
