// From a report through `fix -f .` to `plan`, in repositories with two environments.
import { describe, expect, it } from "vitest";
import { fix } from "./fixing.ts";
import { ARGO, FLUX } from "./gitops.ts";
import { WEEK } from "./planning.ts";
import { folderWith, hpaHealth, run } from "./program.ts";

const history = `${folderWith({ "cores.csv": WEEK })}/cores.csv`;

const STAGING_OF_FLUX = ["kustomize", "build", "apps/staging"];
const STAGING_OF_ARGO = ["helm", "template", "web", "charts/web", "-f=envs/common.yaml", "-f=envs/staging.yaml"];

describe.concurrent.each([
  ["Flux", FLUX, "apps/prod/values.yaml", STAGING_OF_FLUX],
  ["Argo CD", ARGO, "envs/prod.yaml", STAGING_OF_ARGO],
])("a %s repository", (_, files, ownValues, [program, ...args]) => {
  const plan = (cwd: string, base: string) =>
    hpaHealth(["plan", "-f", ".", "--base", base, "--load", history, "-o=json"], { cwd });

  it("gets the advice of tune into production's values, and plan judges that change alone", async () => {
    const [cwd, base] = [folderWith(files), folderWith(files)];
    const tuned = await hpaHealth(["tune", "web", "-n", "shop", "-f", ".", "--load", history, "-o=json"], { cwd });
    const report = JSON.parse(tuned.stdout);
    expect(report.items).toMatchObject([{ namespace: "shop", atRisk: true, recommended: "safer" }]);

    const { code, changed } = await fix(cwd, report, ["--write", "-f", "."]);
    expect([code, Object.keys(changed)]).toEqual([0, [ownValues]]);
    expect(changed[ownValues]).toContain("# agreed with finance");

    const planned = await plan(cwd, base);
    const { items, unchanged } = JSON.parse(planned.stdout);
    expect([planned.code, unchanged]).toEqual([0, 1]);
    expect(items).toMatchObject([{ namespace: "shop", changes: report.items[0].options[0].changes }]);
    expect(items[0].after.hoursAboveCeiling).toBeLessThan(items[0].before.hoursAboveCeiling / 10);

    const [before, after] = await Promise.all([base, cwd].map((folder) => run(program!, args, { cwd: folder })));
    expect(before!.stdout).toMatch(/max(Replicas)?: 4/);
    expect(after!.stdout).toBe(before!.stdout);

    const undone = await plan(base, cwd);
    expect([undone.code, JSON.parse(undone.stdout).items[0].verdict]).toEqual([1, "Harmful"]);
  });

  it("has a printed patch say what deploys its object", async () => {
    const { stdout } = await hpaHealth(["headroom", "-f", ".", "-n", "shop", "--factor=3"], { cwd: folderWith(files) });
    expect(stdout).toMatch(/In Git: .* comes from (Flux HelmRelease "web"|Argo CD application "web-prod")/);
  });

  it("has replay name what it could not render", async () => {
    const cwd = folderWith({ ...files, "broken/kustomization.yaml": "resources: [gone.yaml]" });
    const { code, stderr } = await hpaHealth(["replay", "web", "-n", "shop", "-f", ".", "--load", history], { cwd });
    expect([code, stderr]).toEqual([0, expect.stringMatching(/Skipped: broken\/kustomization.yaml/)]);
  });

  it("names the environment where two have the same namespace and name", async () => {
    const alike = Object.entries(files).map(([name, text]) => [
      name,
      text.replace("namespace: staging", "namespace: shop"),
    ]);
    const { stdout } = await hpaHealth(["check", "-f", "."], { cwd: folderWith(Object.fromEntries(alike)) });
    expect(stdout).toMatch(/shop\/web in .*prod/);
    expect(stdout).toMatch(/shop\/web in .*staging/);
  });
});
