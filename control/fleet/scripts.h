/* The scripts of fleet/lua/, each of which says what it takes and gives. */
#pragma once

#define SCRIPTS(X) X(beat) X(claim) X(claims) X(finish) X(forward) X(list) X(publish) X(route)

#define AS_SCRIPT(name) SCRIPT_##name,
enum script { SCRIPTS(AS_SCRIPT) SCRIPT_COUNT };
#undef AS_SCRIPT
