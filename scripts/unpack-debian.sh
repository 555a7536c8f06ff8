#!/bin/sh
# Usage: unpack-debian.sh PACKAGE [FOLDER]
# Unpacks a Debian package into .tools/FOLDER. Installing it would need root, and might start a server.
set -eu
folder=.tools/${2:-$1}
rm -rf "$folder"
mkdir -p "$folder"
cd "$folder"
apt-get download "$1"
dpkg-deb --extract "$1"_*.deb .
