// The nodes can pull nothing, so their images are made beforehand, while there is a network.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import type { Sandbox } from "../harness/processes.ts";
import { Buildah, OPERATOR_IMAGE } from "../image/buildah.ts";
import { BUSYBOX } from "./programs.ts";
import { WORKLOAD_IMAGE } from "./scenarios/workloads.ts";

/** Writes an archive of each image, and returns their folder. */
export async function buildImages(sandbox: Sandbox) {
  const buildah = new Buildah(sandbox);
  const folder = join(sandbox.dir, "archives");
  mkdirSync(folder);
  const save = (image: string, file: string, name: string) =>
    buildah.run("push", "--quiet", image, `docker-archive:${join(folder, file)}:${name}`);

  await save(await buildah.buildDockerfile(), "operator.tar", OPERATOR_IMAGE);
  // It is the pods' sandbox too, which must only stay alive.
  const config = ["--env=PATH=/bin", '--entrypoint=["sleep", "infinity"]'];
  await buildah.assemble("localhost/busybox", busyboxRoot(sandbox), config);
  await save("localhost/busybox", "workload.tar", WORKLOAD_IMAGE);
  return folder;
}

function busyboxRoot({ dir }: Sandbox) {
  const root = join(dir, "busybox");
  cpSync(BUSYBOX, join(root, "bin/busybox"));
  mkdirSync(join(root, "tmp"));
  const applets = execFileSync(BUSYBOX, ["--list"], { encoding: "utf8" }).trim().split("\n");
  for (const applet of applets) if (applet !== "busybox") symlinkSync("busybox", join(root, "bin", applet));
  return root;
}
