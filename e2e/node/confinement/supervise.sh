#!/bin/bash
# Usage: supervise.sh COMMAND...
# Waits for a line of input, runs the command in the cgroups that $CGROUPS lists, one on each line, and removes them.
# It is a process of its own so that it does so even if its caller is killed.
mapfile -t cgroups <<<"$CGROUPS"

read -r && (
  for cgroup in "${cgroups[@]}"; do echo "$BASHPID" >"$cgroup/cgroup.procs" || exit; done
  exec "$@"
)
status=$?

# The kernel may take a moment to let go of the last processes.
for cgroup in "${cgroups[@]}"; do
  for _ in {1..100}; do
    [ -d "$cgroup" ] || break
    find "$cgroup" -depth -type d -delete 2>/dev/null || sleep 0.1
  done
done
exit "$status"
