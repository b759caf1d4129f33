# shellcheck shell=sh
# Sourced by the set-up scripts: use Debian's packages without installing them, which needs no root.

# The system's package lists may be empty or stale, and only root can refresh them, so we fetch our own.
open_private_apt() {
    apt_folder=$(mktemp -d)
    trap 'rm -rf "$apt_folder"' EXIT
    trap 'exit 130' INT TERM
    mkdir -p "$apt_folder/lists/partial" "$apt_folder/cache/archives/partial" "$apt_folder/debs"
    if [ "$(id -u)" = 0 ]; then
        # Run by root, apt downloads as the user _apt.
        chmod 755 "$apt_folder"
        chown _apt "$apt_folder/debs" || true
    fi
    # One unreachable source fails the update, although the others may have what we need.
    private apt-get -qq update || true
}

# private apt-get|apt-cache ARGUMENT...
private() {
    LC_ALL=C "$@" -o "Dir::State::Lists=$apt_folder/lists" -o "Dir::Cache=$apt_folder/cache"
}

# unpack_packages FOLDER PACKAGE...
unpack_packages() {
    unpack_into=$1
    shift
    (cd "$apt_folder/debs" && private apt-get -qq download "$@") || return
    mkdir -p "$unpack_into"
    for deb in "$apt_folder"/debs/*.deb; do
        dpkg-deb --extract "$deb" "$unpack_into" || return
    done
}
