#!/bin/sh
# Unpacks Debian's Alertmanager into .tools/alertmanager. Installing it would start a server.
set -eu
rm -rf .tools/alertmanager
mkdir -p .tools/alertmanager
cd .tools/alertmanager
apt-get download prometheus-alertmanager
dpkg-deb --extract prometheus-alertmanager_*.deb .
# Debian's build reads its templates from this one place, so this step needs root.
mkdir -p /usr/share/prometheus/alertmanager
cp -n usr/share/prometheus/alertmanager/*.tmpl /usr/share/prometheus/alertmanager/ || true
test -r /usr/share/prometheus/alertmanager/default.tmpl
