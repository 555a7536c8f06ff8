#!/bin/sh
# Unpacks Debian's Alertmanager into .tools/alertmanager.
set -eu
scripts/unpack-debian.sh prometheus-alertmanager alertmanager
# Debian's build reads its templates from this one place, so this step needs root.
mkdir -p /usr/share/prometheus/alertmanager
cp -n .tools/alertmanager/usr/share/prometheus/alertmanager/*.tmpl /usr/share/prometheus/alertmanager/ || true
test -r /usr/share/prometheus/alertmanager/default.tmpl
