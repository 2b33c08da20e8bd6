mail_sources = files(
  'audience.c',
  'checkpoint.c',
  'delivery.c',
  'flow_control.c',
  'heap.c',
  'messages.c',
  'queues.c',
  'receive.c',
  'recovery.c',
)
