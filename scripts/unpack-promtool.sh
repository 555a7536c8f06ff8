#!/bin/sh
# Unpacks promtool into .tools/promtool. Later Debian and Ubuntu releases have split it off the prometheus package.
set -eu
scripts/unpack-debian.sh prometheus promtool
test -x .tools/promtool/usr/bin/promtool || scripts/unpack-debian.sh promtool
