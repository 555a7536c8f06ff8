// A user's shell, which knows only the test's cluster, and the files of a release to install from.
import assert from "node:assert/strict";
import { mkdirSync, symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import type { Cluster } from "../harness/cluster.ts";
import { programPath, ROOT } from "../harness/control-plane.ts";

/** Nothing is inherited but the PATH, so no program finds this machine's kubeconfig, or its settings for Git or npm. */
export function terminalFor({ sandbox, kubeconfig }: Cluster, variables: Record<string, string>) {
  const home = join(sandbox.dir, "home");
  mkdirSync(home);
  const programs = [join(home, "bin"), dirname(programPath("kubectl")), join(ROOT, ".tools/test/bin")];
  const env = {
    PATH: [...programs, dirname(process.execPath), process.env.PATH].join(delimiter),
    HOME: home,
    KUBECONFIG: kubeconfig,
    COLUMNS: "100",
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_AUTHOR_NAME: "test",
    GIT_COMMITTER_NAME: "test",
    EMAIL: "test@example.com",
    npm_config_prefix: home,
    npm_config_offline: "true",
    npm_config_update_notifier: "false",
    ...variables,
  };

  /** Stops at the first command that fails. Returns both streams, as a terminal shows them. */
  async function run(folder: string, script: string) {
    const { code, stdout } = await sandbox.run("sh", ["-ec", `exec 2>&1; cd "$0"\n${script}`, folder], { env });
    assert.equal(code, 0, `${script}\n${stdout}`);
    // Whether it reports its progress depends on how busy this machine is.
    return stdout.replace(/^Reading \S+: \d+ answers? so far\n/gm, "");
  }

  /** Runs what `make release` does, without writing into the checkout. Returns the folder of the files. */
  async function release() {
    const checkout = join(home, "checkout");
    mkdirSync(checkout);
    for (const name of ["package.json", "README.md", "LICENSE", "config", "crds", "dist", ".tools"])
      symlinkSync(join(ROOT, name), join(checkout, name));
    const tsx = join(ROOT, "node_modules/.bin/tsx");
    await run(checkout, `IMAGE=registry.example/hpa-health "${tsx}" "${join(ROOT, "scripts/release.ts")}"`);
    return join(checkout, "release");
  }

  return { home, run, release };
}
