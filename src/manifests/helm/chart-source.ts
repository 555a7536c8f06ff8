// Gets a chart ready for helm: a private copy with its dependencies, in which no link leads out of the repository.
import { cpSync, existsSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { fieldAt } from "../../changes/fields.ts";
import { plainText } from "../../common/plain-text.ts";
import { realPathOf, typeAt } from "../../disk/read-files.ts";
import { listOf, textsIn } from "../files/manifests.ts";
import { shownUrl } from "../kustomize/inputs.ts";
import type { Workspace } from "../origin.ts";
import { Unavailable } from "../unavailable.ts";

export type ChartSource = LocalChart | RemoteChart;

interface LocalChart {
  readonly folder: string;
}

export interface RemoteChart {
  /** A chart repository, or an OCI registry. */
  readonly repository: string;
  readonly name: string;
  readonly version?: string;
}

/** Dependencies that lead back to their chart would be copied without end. */
const DEEPEST_DEPENDENCY = 10;

/** The folder of the copy. Each chart is copied or pulled once. */
export function chartFolder(source: ChartSource, workspace: Workspace, depth = 0): Promise<string> {
  if (!("folder" in source)) return workspace.programs.once(["pull", source], () => pull(source, workspace));
  return workspace.programs.once(["copy", realPathOf(source.folder), depth], () =>
    copy(source.folder, workspace, depth),
  );
}

async function copy(folder: string, workspace: Workspace, depth: number): Promise<string> {
  const { checkout, programs } = workspace;
  if (depth > DEEPEST_DEPENDENCY) throw new Unavailable(`the dependencies of ${folder} form a loop.`);
  const copied = programs.folderWith([]);
  const isPart = (path: string): boolean =>
    basename(path) !== ".git" && ["file", "folder"].includes(typeAt(path) ?? "") && Boolean(checkout.confine(path));
  cpSync(folder, copied, { recursive: true, dereference: true, filter: isPart });

  for (const dependency of missingDependencies(folder, workspace)) {
    const { name = "", repository = "", version } = dependency;
    // Helm says what is wrong with a dependency that names no source.
    if (repository === "") continue;
    const source = repository.startsWith("file://")
      ? { folder: checkout.confine(join(folder, repository.slice("file://".length))) }
      : { repository, name, version };
    cpSync(await chartFolder(source, workspace, depth + 1), join(copied, "charts", basename(name)), {
      recursive: true,
    });
  }
  return copied;
}

/** With the versions of the lock file, where there is one. */
function missingDependencies(folder: string, { drafts }: Workspace): Readonly<Record<string, string>>[] {
  const listedIn = (...names: string[]): Readonly<Record<string, string>>[] =>
    names
      .map((name) => join(folder, name))
      .filter((file) => existsSync(file))
      .flatMap((file) => listOf(fieldAt(drafts.documents(file), [0, "dependencies"])).map(textsIn));
  const locked = listedIn("Chart.lock", "requirements.lock");
  const present = typeAt(join(folder, "charts")) === "folder" ? readdirSync(join(folder, "charts")) : [];
  return listedIn("Chart.yaml", "requirements.yaml")
    .filter(({ name }) => !present.some((entry) => entry.replace(/-v?\d+\.\d+.*\.tgz$/, "") === name))
    .map((dependency) => locked.find(({ name }) => name === dependency.name) ?? dependency);
}

async function pull({ repository, name, version }: RemoteChart, { programs }: Workspace): Promise<string> {
  const what = `the chart "${plainText(name, 100)}" is in ${shownUrl(repository)}`;
  // Any other scheme is a plugin's, and an alias is this machine's own.
  if (!/^(https?|oci):\/\//.test(repository)) throw new Unavailable(`${what}, which is no HTTP or OCI address.`);
  if (!programs.options.pull) throw new Unavailable(`${what}. Add --pull to fetch it.`);
  const folder = programs.folderWith([]);
  const chart = repository.startsWith("oci://")
    ? ["--", `${repository.replace(/\/$/, "")}/${name}`]
    : [`--repo=${repository}`, "--", name];
  const flags = ["--untar", `--destination=${folder}`, ...(version ? [`--version=${version}`] : [])];
  await programs.outputOf(["helm", "pull", ...flags, ...chart]);
  const unpacked = readdirSync(folder).find((entry) => existsSync(join(folder, entry, "Chart.yaml")));
  return join(folder, unpacked ?? "");
}
