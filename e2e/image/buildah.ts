// buildah with a store of its own and no container runtime, which is how it works inside another container.
import assert from "node:assert/strict";
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readDocuments } from "../../test/deploy/render.ts";
import { ROOT } from "../harness/control-plane.ts";
import type { Sandbox } from "../harness/processes.ts";

const TOOLS = join(ROOT, ".tools");
const NODE = join(TOOLS, "node-24");
const [, BASE_IMAGE] = /^FROM (\S+)$/m.exec(readFileSync(join(ROOT, "Dockerfile"), "utf8"))!;

/** The name that the shipped Deployment asks for. */
export const OPERATOR_IMAGE: string = readDocuments(join(ROOT, "config/default/deployment.yaml"))[0].spec.template.spec
  .containers[0].image;

export class Buildah {
  constructor(private readonly sandbox: Sandbox) {
    // Only its own store is a source of images, so it can pull none.
    const own = { "": [{ type: "insecureAcceptAnything" }] };
    const policy = { default: [{ type: "reject" }], transports: { "containers-storage": own } };
    mkdirSync(join(sandbox.dir, ".config/containers"), { recursive: true });
    writeFileSync(join(sandbox.dir, ".config/containers/policy.json"), JSON.stringify(policy));
  }

  /** For `build` and `from`. buildah would otherwise ask for higher limits than this process has, and be refused. */
  get ulimits() {
    const limits = readFileSync("/proc/self/limits", "utf8");
    const limit = (name: string) => /\d+/.exec(new RegExp(`^Max ${name}.*`, "m").exec(limits)![0])?.[0] ?? "-1";
    return [`--ulimit=nofile=${limit("open files")}`, `--ulimit=nproc=${limit("processes")}`];
  }

  async run(...args: string[]) {
    const { code, stdout, stderr } = await this.sandbox.run(...this.commandLine(args));
    assert.equal(code, 0, `buildah ${args.join(" ")}:\n${stdout}${stderr}`);
    return stdout.trim();
  }

  spawn(...args: string[]) {
    return this.sandbox.spawn(...this.commandLine(args));
  }

  /** Builds the Dockerfile as it stands, on a stand-in for its base image, and returns the image's name. */
  async buildDockerfile() {
    await this.assembleStandIn(`docker.io/library/${BASE_IMAGE}`);
    await this.run("build", ...this.ulimits, ...(await this.registryAccess()), "--pull=never", "--tag=built", ROOT);
    return "localhost/built";
  }

  /** Stores a folder as an image of one layer. `config` holds flags of `buildah config`. */
  async assemble(name: string, root: string, config: string[]) {
    const container = await this.run("from", "scratch");
    await this.run("add", "--quiet", container, root, "/");
    await this.run("config", ...config, container);
    await this.run("commit", "--quiet", "--rm", container, name);
  }

  /** Stores the pinned Node with npm, and this machine's shell and C library, under the name of a public image. */
  private async assembleStandIn(name: string) {
    const root = join(this.sandbox.dir, "stand-in");
    const isNeeded = (path: string) => !/node-24\/(include|share|conda-meta)$|\.a$/.test(path);
    cpSync(NODE, join(root, "usr/local"), { recursive: true, verbatimSymlinks: true, filter: isNeeded });
    const programs = ["/bin/sh", "/usr/bin/env"];
    const { stdout } = await this.sandbox.run("ldd", [...programs, join(NODE, "bin/node")]);
    const libraries = stdout.match(/\/\S+(?= \(0x)/g)!.filter((path) => !path.includes("node-24"));
    for (const path of [...programs, ...libraries]) cpSync(path, join(root, path), { dereference: true });
    mkdirSync(join(root, "tmp"));
    await this.assemble(name, root, ["--env=PATH=/usr/local/bin:/usr/bin:/bin"]);
  }

  /** What `npm ci` needs of this machine to reach its registry. A volume is no part of the image. */
  private async registryAccess() {
    const setting = async (name: string) => (await this.sandbox.run("npm", ["config", "get", name])).stdout.trim();
    const caFile = await setting("cafile");
    const npmrc = join(this.sandbox.dir, "npmrc");
    writeFileSync(
      npmrc,
      `registry=${await setting("registry")}\naudit=false\n${existsSync(caFile) ? "cafile=/ca.crt" : ""}`,
    );
    return [
      `--volume=${npmrc}:/usr/local/etc/npmrc:ro`,
      ...(existsSync(caFile) ? [`--volume=${caFile}:/ca.crt:ro`] : []),
    ];
  }

  private commandLine(args: string[]) {
    const { dir } = this.sandbox;
    const store = [`--root=${join(dir, "images")}`, `--runroot=${join(dir, "run")}`, "--storage-driver=vfs"];
    const env = {
      PATH: process.env.PATH,
      HOME: dir,
      BUILDAH_ISOLATION: "chroot",
      CONTAINERS_HELPER_BINARY_DIR: join(TOOLS, "netavark/usr/lib/podman"),
    };
    return [join(TOOLS, "buildah/bin/buildah"), [...store, ...args], { env }] as const;
  }
}
