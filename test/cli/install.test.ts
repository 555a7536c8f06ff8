import { cpSync, existsSync, readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { programPath } from "../../e2e/harness/control-plane.ts";
import { folderWith, ROOT, run, type RunOptions, SHOP } from "./program.ts";

const MINUTES = 60_000;
const NODES = { "this Node": dirname(process.execPath), "Node 24": join(ROOT, ".tools/node-24/bin") };

/** The user's own npm settings, without those that a surrounding `npm test` adds. */
const userEnv = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(npm_|KUBE)/.test(name)));

async function succeed(command: string, args: string[], options: RunOptions) {
  const { code, stdout, stderr } = await run(command, args, { env: userEnv, ...options });
  if (code !== 0) throw new Error(`${command} ${args.join(" ")}: ${stderr}`);
  return stdout;
}

const repository = folderWith();
const packages = { "a git URL": `git+file://${repository}`, "the tarball": "" };

// A copy of what git would publish, so that nothing built or installed in the checkout can help.
beforeAll(async () => {
  const files = await succeed("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], { cwd: ROOT });
  for (const file of files.split("\0").filter((name) => name !== "" && existsSync(join(ROOT, name)))) {
    cpSync(join(ROOT, file), join(repository, file));
  }
  for (const args of ["init", "add .", "-c user.name=test -c user.email=test@example.com commit -m test"]) {
    await succeed("git", args.split(" "), { cwd: repository, env: {} });
  }
  const packed = await succeed("npm", ["pack", "--silent"], { cwd: repository });
  packages["the tarball"] = join(repository, packed.trim());
}, 3 * MINUTES);

describe.each(Object.entries(NODES))("on %s", (_, nodeFolder) => {
  it.concurrent.each(["the tarball", "a git URL"] as const)(
    "installs from %s, and runs by its name and as a kubectl plugin",
    async (source) => {
      const prefix = folderWith();
      const PATH = [join(prefix, "bin"), nodeFolder, process.env.PATH].join(delimiter);
      await succeed("npm", ["install", "--global", "--prefix", prefix, packages[source]], {
        env: { ...userEnv, PATH },
      });

      const expected = { code: 1, stdout: expect.stringContaining('"log-agent" has no cpu request'), stderr: "" };
      const options = { input: SHOP, env: { PATH } };
      expect(await run(join(prefix, "bin/hpa-health"), ["check", "-f", "-"], options)).toEqual(expected);
      expect(await run(programPath("kubectl"), ["hpa-health", "check", "-f", "-"], options)).toEqual(expected);
      const notices = readFileSync(join(prefix, "lib/node_modules/hpa-health/dist/THIRD-PARTY-NOTICES.txt"), "utf8");
      expect(notices).toMatch(/^commander .*\n\n.*MIT/m);
    },
    3 * MINUTES,
  );
});

it("shows npm audit and licence scanners every library in the bundle as one that ships", async () => {
  const notices = readFileSync(join(ROOT, "dist/THIRD-PARTY-NOTICES.txt"), "utf8");
  const bundled = [...notices.matchAll(/^={80}\n(\S+) (\S+) /gm)].map(([, name, version]) => `${name}@${version}`);
  const shipped = await succeed("npm", ["ls", "--omit=dev", "--all", "--parseable", "--long"], { cwd: ROOT });
  expect(bundled.length).toBeGreaterThan(10);
  expect(bundled.filter((library) => !shipped.includes(`:${library}`))).toEqual([]);
});
