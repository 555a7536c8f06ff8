// Pods that really do what a scenario says, in busybox's shell. Every one has a small CPU limit or next to no usage.
import { cpu, deployment, hpa, type HpaOptions } from "../../harness/manifests.ts";

export const WORKLOAD_IMAGE = "docker.io/library/busybox:1.35";

export const SERVE = "touch /tmp/ok; httpd -p 8080 -h /tmp";
export const IDLE = "sleep infinity";
export const SPIN = "while :; do :; done";
/** About 2m when it is repeated. */
export const LIGHT_WORK = "i=0; while [ $i -lt 250 ]; do i=$((i + 1)); done; sleep 1";
export const STEADY = `while :; do ${LIGHT_WORK}; done`;

export const SMALL = { requests: { cpu: "25m" }, limits: { cpu: "50m" } };

/** It passes while /tmp/ok exists. */
export const PROBE = { httpGet: { path: "/ok", port: 8080 }, periodSeconds: 3, timeoutSeconds: 10 };

/** A container that runs these commands and, as a server does, exits with 0 on SIGTERM. */
export function shell(name: string, commands: string[], fields: object = {}) {
  const script = `trap "exit 0" TERM; (${commands.join("; ")}) & wait $!`;
  return { name, image: WORKLOAD_IMAGE, command: ["sh", "-c", script], resources: SMALL, ...fields };
}

export const server = (commands: string[], fields: object = {}) =>
  shell("web", commands, { readinessProbe: PROBE, ...fields });

export interface AutoscaledOptions extends HpaOptions {
  podSpec?: object;
}

/** A Deployment `web` at its HPA's minimum, which is one pod by default. */
export function autoscaled(containers: object[], { podSpec, min = 1, ...options }: AutoscaledOptions = {}) {
  return [deployment({ replicas: min, containers, podSpec }), hpa({ min, max: 5, metrics: [cpu(70)], ...options })];
}
