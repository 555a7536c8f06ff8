#!/bin/sh
# Unpacks Debian's Alertmanager into .tools/alertmanager. Installing it would start a server.
set -eu
rm -rf .tools/alertmanager
mkdir -p .tools/alertmanager
cd .tools/alertmanager
apt-get download prometheus-alertmanager
dpkg-deb --extract prometheus-alertmanager_*.deb .
