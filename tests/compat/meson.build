# Tests compile it themselves, with each release's header. This is for the linter.
executable('old_game', 'old_game.c', dependencies: [tickrelay_dep, sodium], build_by_default: false)

test('stored_settings',
     executable('test_stored_settings', 'test_stored_settings.c', dependencies: [common, cmocka]),
     workdir: meson.current_source_dir(), suite: 'compat', protocol: 'tap',
     env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'})
