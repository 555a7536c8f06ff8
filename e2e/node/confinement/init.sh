#!/bin/bash
# Usage: init.sh COMMAND...
# PID 1 of new namespaces. It closes the machine off, and runs the command until that ends or the input does.
# Every process, mount and address in the namespaces ends with it.
set -euo pipefail
[ $$ = 1 ] || {
  echo "init.sh must be PID 1 of new namespaces." >&2
  exit 1
}

# $OUTPUT alone stays writable, of all that the machine has.
mapfile -t writable < <(findmnt --list --noheadings --options rw --output TARGET | grep -vE '^/(proc|sys)(/|$)')
mount --bind "$OUTPUT" "$OUTPUT"
for target in "${writable[@]}"; do mount -o remount,bind,ro "$target"; done
mount -t tmpfs tmpfs /run
mount -t tmpfs tmpfs /dev/shm
export HOME=/dev/shm TMPDIR=/dev/shm

# A new mount of a hierarchy begins at the root of the cgroup namespace, which is the run's own cgroup.
mount -t sysfs sysfs /sys
mount -o remount,bind,ro /sys
mount -t tmpfs tmpfs /sys/fs/cgroup
for controllers in $CONTROLLERS; do
  folder=/sys/fs/cgroup/${controllers#name=}
  mkdir "$folder"
  mount -t cgroup -o "${controllers/#name=/none,name=}" cgroup "$folder"
  echo 1 >"$folder/daemons/cgroup.procs"
done

# net/ belongs to the network namespace. The kubelet insists on six other values, and finds them in plain files.
mount --bind /proc/sys /proc/sys
mount --bind /proc/sys/net /proc/sys/net
mount -o remount,bind,ro /proc/sys
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
  kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
  file=$(mktemp)
  echo "${setting#*=}" >"$file"
  mount --bind "$file" "/proc/sys/${setting%=*}"
done
mount --bind /dev/null /dev/kmsg

"$BUSYBOX" ip link set lo up

cat <&0 >/dev/null &
"$@" </dev/null &
wait -n
