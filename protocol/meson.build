protocol_library = static_library(
  'protocol',
  files(
    'address.c',
    'counters.c',
    'entry.c',
    'keys.c',
    'message.c',
    'reasons.c',
    'record.c',
    'room_settings.c',
    'ticket.c',
  ),
  include_directories: root_include,
  dependencies: sodium,
  gnu_symbol_visibility: 'hidden',
  pic: true)

protocol = declare_dependency(link_with: protocol_library, include_directories: root_include,
                              dependencies: sodium)
