# shellcheck shell=bash
# Debian roots, made once and kept outside the checkout. To be sourced.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/tickrelay

require_root() {
	((EUID == 0)) && return
	echo "$0: needs root, to make a Debian root and namespaces" >&2
	exit 1
}

# in_root NAME COMMAND...: with this tree at /source. The mounts are private, and end with the command.
in_root() {
	# shellcheck disable=SC2016
	unshare --mount --pid --fork --kill-child bash -ec '
		mkdir -p "$1/source"
		mount --bind --read-only . "$1/source"
		mount --rbind /dev "$1/dev"
		mount --rbind /sys "$1/sys"
		mount -t proc proc "$1/proc"
		exec chroot "$@"' in_root "$cache/$1" env -C /source LC_ALL=C.UTF-8 "${@:2}"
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
