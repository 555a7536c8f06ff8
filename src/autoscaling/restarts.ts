// How the kubelet restarts a container: at once after its first exit, and then after a wait that doubles each time.

export const FIRST_BACK_OFF_MS = 10_000;

/** The kubelet forgets a container's crashes once it has run for this long. */
export const CRASH_LOOP_MS = 10 * 60_000;

export const OOM_KILLED = "OOMKilled";
