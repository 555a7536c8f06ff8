#!/bin/sh
# Usage: unpack-debian.sh PACKAGE [FOLDER]
# Unpacks a Debian package into .tools/FOLDER, unless it is there. Installing it would need root, and might start a server.
set -eu
folder=.tools/${2:-$1}
[ "$(cat "$folder/.unpacked" 2>/dev/null)" != "$1" ] || exit 0

rm -rf "$folder"
mkdir -p "$folder"
cd "$folder"
apt-get download "$1"
dpkg-deb --extract "$1"_*.deb .
echo "$1" >.unpacked
