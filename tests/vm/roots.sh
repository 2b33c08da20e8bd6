# shellcheck shell=bash
# Debian roots, made once and kept outside the checkout. To be sourced.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/tickrelay

require_root() {
	((EUID == 0)) && return
	echo "$0: needs root, to make a Debian root and namespaces" >&2
	exit 1
}

# make_root NAME SUITE OPTION...
make_root() {
	local folder=$cache/$1
	[[ -d $folder ]] && return
	mkdir -p "$cache"
	rm -rf --one-file-system "$folder.part"
	mmdebstrap --variant=apt --dpkgopt=force-unsafe-io "${@:3}" \
		--aptopt='Acquire::Check-Valid-Until "false"' "$2" "$folder.part"
	mv "$folder.part" "$folder"
}
