// What the tests of `plan` share: a service, and a run on its files before and after a change.
import { container, cpu, hpa, type HpaOptions } from "../../e2e/harness/manifests.ts";
import { csvOf, dailyLoad, DAY } from "../tuning/loads.ts";
import { sound, yaml } from "./objects.ts";
import { folderWith, hpaHealth } from "./program.ts";

export const WEEK = csvOf(dailyLoad(7), 7 * DAY);

export interface WebOptions extends HpaOptions {
  requests?: object;
  limits?: object;
  sidecars?: object[];
}

export const pods = ({ requests, limits, sidecars = [] }: WebOptions = {}) =>
  sound({ containers: [container("web", { cpu: "500m", memory: "1Gi", ...requests }, limits), ...sidecars] });

/** The week's load peaks at about 11.7 cores, for which it wants 34 pods. */
export const web = (options: WebOptions = {}) => [pods(options), hpa({ max: 50, metrics: [cpu(70)], ...options })];

export const sidesOf = (before: object[], after: object[], files = {}) =>
  folderWith({ "base/app.yaml": yaml(...before), "new/app.yaml": yaml(...after), "cores.csv": WEEK, ...files });

export const planIn = (cwd: string, ...args: string[]) =>
  hpaHealth(["plan", "-f", "new", "--base", "base", ...args], { cwd });

/** The report, and its first item with the messages of its reasons as `why`. */
export async function reportIn(cwd: string, ...args: string[]) {
  const { code, stdout, stderr } = await planIn(cwd, "-o=json", ...args);
  if (stdout === "") throw new Error(stderr);
  const report = JSON.parse(stdout);
  const [item] = report.items;
  return { code, stderr, report, ...item, why: item?.reasons.map(({ message }: any) => message).join("\n") };
}

export const planOf = (before: object[], after: object[], ...args: string[]) =>
  reportIn(sidesOf(before, after), "--load=cores.csv", ...args);
