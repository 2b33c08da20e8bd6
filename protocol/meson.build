protocol_library = static_library(
  'protocol',
  files(
    'address.c',
    'checkpoint.c',
    'counters.c',
    'datagram.c',
    'entry.c',
    'handshake.c',
    'ipc.c',
    'keys.c',
    'message.c',
    'message_endpoint.c',
    'message_receiver.c',
    'message_sender.c',
    'pacer.c',
    'property.c',
    'quantize.c',
    'reasons.c',
    'record.c',
    'room_settings.c',
    'schema.c',
    'ticket.c',
    'transfer.c',
  ),
  with_relay ? files('address_text.c') : [],
  include_directories: root_include,
  implicit_include_directories: false, # or assert.h and limits.h would hide the system's
  dependencies: sodium,
  gnu_symbol_visibility: 'hidden',
  pic: true)

protocol = declare_dependency(link_with: protocol_library, include_directories: root_include,
                              dependencies: sodium)

# Apart from the rest, so that the dataplane needs no zstd.
if zstd.found()
  replay_library = static_library('replay', files('replay.c', 'replay_reader.c'),
                                  dependencies: [protocol, zstd],
                                  implicit_include_directories: false,
                                  gnu_symbol_visibility: 'hidden', pic: true)
  replay = declare_dependency(link_with: replay_library, dependencies: [protocol, zstd])
endif
