// Debian's packages, as the Makefile unpacks them.
import { join } from "node:path";
import { ROOT } from "../harness/control-plane.ts";

const unpacked = (path: string) => join(ROOT, ".tools", path);

export const BUSYBOX = unpacked("busybox-static/bin/busybox");
export const CNI_PLUGINS = unpacked("containernetworking-plugins/usr/lib/cni");
/** With containerd, its shim, ctr and runc. */
export const RUNTIME_PATH = [unpacked("containerd/usr/bin"), unpacked("runc/usr/sbin"), process.env.PATH].join(":");
