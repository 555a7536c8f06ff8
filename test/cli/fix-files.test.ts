import { chmodSync, lstatSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { parse, parseAllDocuments } from "yaml";
import { averageValue, container, deployment, hpa, resourceMetric } from "../../e2e/harness/manifests.ts";
import { EXAMPLE, manifestsOf } from "../tuning/example.ts";
import { csvOf, dailyLoad, DAY } from "../tuning/loads.ts";
import {
  asPatch,
  capped,
  checkReport,
  DEPLOYMENT,
  fix,
  health,
  HPA,
  misnamed,
  ofCpuTarget,
  ofHpa,
  ofMax,
  ofMin,
  ofRequest,
  ofTrigger,
  ofWindow,
  SCALED_OBJECT,
  threshold,
  tuneReport,
  withoutMemory,
} from "./fixing.ts";
import { folderWith, hpaHealth, run } from "./program.ts";

const WRITE = ["--write", "-f", ".", "-n", "shop"];
const RAISED = HPA.replace("maxReplicas: 5", "maxReplicas: 12");
const MEMORY = resourceMetric("memory", averageValue("512Mi"));
const retargeted = tuneReport(ofCpuTarget(70, 85));
const inVariable = (text: string) => text.replace("metadata:\n", "metadata:\n  namespace: ${NAMESPACE}\n");
const NO_METRICS = HPA.slice(0, HPA.indexOf("  metrics:"));
const V1 = HPA.replace("/v2", "/v1").replace(/ {2}metrics:[^]*/, "  targetCPUUtilizationPercentage: 70\n");

describe.concurrent("fix on plain files", () => {
  it("prints a diff that git applies, and writes nothing", async () => {
    const { code, stdout, stderr, changed, cwd } = await fix({ "k8s/a b.yaml": `\uFEFF${HPA}` }, capped(), [
      "-f",
      "k8s",
      "-n",
      "shop",
    ]);
    expect({ code, changed }).toEqual({ code: 0, changed: {} });
    expect(stderr).toBe(
      "Placed     shop/web: CappedAtMax, in k8s/a b.yaml\n1 file would change. Add --write to change it.\n",
    );
    expect(await run("git", ["apply"], { cwd, input: stdout })).toMatchObject({ code: 0 });
    expect(readFileSync(join(cwd, "k8s/a b.yaml"), "utf8")).toBe(`\uFEFF${RAISED}`);
  });

  it("mends what check -f finds, without a report", async () => {
    const sound = `${DEPLOYMENT}---\n${HPA}`;
    const { code, changed } = await fix(
      { "dev/a.yaml": misnamed(sound), "prod/a.yaml": misnamed(sound) },
      undefined,
      WRITE,
    );
    expect({ code, changed }).toEqual({ code: 0, changed: { "dev/a.yaml": sound, "prod/a.yaml": sound } });
  });

  it.each<[string, string, object, string]>([
    ["only the target that differs", HPA, retargeted, HPA.replace("70", "85")],
    [
      "the target of the metric that an HPA has by default",
      NO_METRICS,
      tuneReport(ofCpuTarget(80, 60)),
      `${NO_METRICS}  metrics:\n    - type: Resource\n      resource:\n        name: cpu\n        target:\n          type: Utilization\n          averageUtilization: 60\n`,
    ],
    [
      "a minimum that the file leaves at its default",
      NO_METRICS.replace("  minReplicas: 2\n", ""),
      tuneReport(ofMin(1, 2)),
      `${NO_METRICS.replace("  minReplicas: 2\n", "")}  minReplicas: 2\n`,
    ],
    ["the removal of a metric", HPA, tuneReport(withoutMemory(MEMORY)), HPA.replace(/ {4}- type[^]*?0.5Gi }\n/, "")],
    [
      "a behavior where there was none",
      HPA,
      tuneReport(ofWindow()),
      `${HPA}  behavior:\n    scaleDown:\n      stabilizationWindowSeconds: 600\n`,
    ],
    [
      "a request that the file spells otherwise, with its target",
      `${DEPLOYMENT}---\n${HPA}`,
      tuneReport(ofMin(2, 1), ofRequest("500m", "250m")),
      `${DEPLOYMENT.replace('"0.5"', '"250m"')}---\n${HPA.replace("minReplicas: 2", "minReplicas: 1")}`,
    ],
    ["a threshold", SCALED_OBJECT, tuneReport(threshold("150")), SCALED_OBJECT.replace("100", "150")],
    ["a maximum under a namespace that is a variable", inVariable(HPA), capped(), inVariable(RAISED)],
    ["the target of autoscaling/v1", V1, retargeted, V1.replace("70", "85")],
    [
      "a maximum in a List in JSON",
      JSON.stringify({ kind: "List", items: [parse(DEPLOYMENT), parse(HPA)] }, null, 4),
      capped(),
      JSON.stringify({ kind: "List", items: [parse(DEPLOYMENT), parse(RAISED)] }, null, 4),
    ],
    [
      "the removal of a trigger",
      SCALED_OBJECT,
      tuneReport(ofTrigger(1, "memory", [], { type: "memory", metadata: { value: "80" } })),
      SCALED_OBJECT.replace(/ {4}- type: memory[^]*/, ""),
    ],
  ])("places %s, and a second run finds it there", async (_, text, report, expected) => {
    const first = await fix({ "web.yaml": text }, report, WRITE);
    expect(first).toMatchObject({ code: 0, changed: { "web.yaml": expected } });
    const second = await fix(first.cwd, report, WRITE);
    expect(second).toMatchObject({ code: 0, stdout: "", stderr: expect.stringContaining("have already") });
  });

  it.each<[string, (text: string) => Buffer]>([
    ["CRLF and a byte order mark", (text) => Buffer.from(`\uFEFF${text.replaceAll("\n", "\r\n")}`)],
    ["UTF-16", (text) => Buffer.from(`\uFEFF${text}`, "utf16le")],
  ])("keeps %s, the mode, and a link", async (_, encoded) => {
    const cwd = folderWith({ "real/web.yaml": encoded(HPA) });
    chmodSync(join(cwd, "real/web.yaml"), 0o664);
    symlinkSync("real/web.yaml", join(cwd, "link.yaml"));
    expect(await fix(cwd, capped(), WRITE)).toMatchObject({ code: 0 });
    expect(readFileSync(join(cwd, "real/web.yaml"))).toEqual(encoded(RAISED));
    expect(statSync(join(cwd, "real/web.yaml")).mode & 0o777).toBe(0o664);
    expect(lstatSync(join(cwd, "link.yaml")).isSymbolicLink()).toBe(true);
  });

  it.each<[string, Record<string, string | Buffer>, object, string]>([
    [
      "a maximum that Git has raised",
      { "a.yaml": HPA.replace(": 5", ": 30") },
      capped(),
      "is 30 in the files, and was 5 for the report",
    ],
    ["a target that Git has changed", { "a.yaml": HPA.replace("70", "60") }, retargeted, "is 60 in the files"],
    [
      "a minimum that Git has taken out",
      { "a.yaml": HPA.replace("  minReplicas: 2\n", "") },
      tuneReport(ofMin(2, 3)),
      "is 1 in the files, and was 2",
    ],
    [
      "a request that Git has set meanwhile",
      { "a.yaml": DEPLOYMENT },
      checkReport(health(ofRequest(undefined, "150m"))),
      'is "0.5" in the files, and was not set',
    ],
    [
      "a request above the file's limit",
      { "a.yaml": `${DEPLOYMENT}            limits: { cpu: 1 }\n` },
      tuneReport(ofRequest("500m", "2")),
      'request of "web" is above its limit',
    ],
    [
      "a patch without the values that it replaces",
      { "a.yaml": HPA },
      checkReport({ ...health(ofMax(5, 12)), metadata: { namespace: "shop", name: "web" } }),
      "Make a new report",
    ],
    ["a variable", { "a.yaml": HPA.replace(": 5", ": ${MAX}") }, capped(), 'is "${MAX}", which another tool fills in'],
    ["an alias", { "a.yaml": HPA.replace(": 2", ": &n 5").replace(": 5 #", ": *n #") }, capped(), "is the alias *n"],
    ["an object in two files", { "a.yaml": HPA, "b.yaml": HPA }, capped(), "more than once, in a.yaml and b.yaml"],
    ["a minimum above the file's maximum", { "a.yaml": HPA }, tuneReport(ofMin(2, 8)), "minReplicas above maxReplicas"],
    ["behavior in autoscaling/v1", { "a.yaml": V1 }, tuneReport(ofWindow()), "tune --only min,max,target,request"],
    [
      "triggers that have moved",
      { "a.yaml": SCALED_OBJECT.replace("prometheus", "kafka") },
      tuneReport(threshold("1")),
      "has no spec.triggers[prometheus]",
    ],
    ["half an option", { "a.yaml": HPA }, tuneReport(ofMin(2, 1), ofRequest("500m", "1")), "together or not at all"],
    [
      "an option whose second patch has no container",
      { "a.yaml": HPA, "b.yaml": DEPLOYMENT },
      tuneReport(ofMin(2, 1), ofRequest("100m", "1", "istio-proxy")),
      "no spec.template.spec.containers[istio-proxy] in the files. If it is injected",
    ],
    ["an option without a patch", { "a.yaml": HPA }, tuneReport(), "make the change by hand"],
    ["a file that does not parse", { "a.yaml": `${HPA}]` }, capped(), "may come from a.yaml, which was skipped"],
    ["a file in Latin-1", { "a.yaml": Buffer.from(`# é\n${HPA}`, "latin1") }, capped(), "Save it as UTF-8"],
  ])("refuses %s", async (_, files, report, why) => {
    const { code, stdout, stderr, changed } = await fix(files, report, WRITE);
    expect(stderr).toContain(why);
    expect({ code, stdout, changed }).toEqual({ code: 1, stdout: "", changed: {} });
  });

  it("writes through no link that leaves the given paths", async () => {
    const cwd = folderWith({ "other/web.yaml": HPA, "k8s/README": "" });
    symlinkSync("../other/web.yaml", join(cwd, "k8s/web.yaml"));
    const { code, stderr, changed } = await fix(cwd, capped(), ["--write", "-f", "k8s", "-n", "shop"]);
    expect(stderr).toContain("outside the given paths");
    expect({ code, changed }).toEqual({ code: 1, changed: {} });
  });

  it("leaves out other namespaces, muted findings and a chart's templates", async () => {
    const report = checkReport(
      health(ofMax(5, 7), { namespace: "dev" }),
      health(ofMax(5, 8), { severity: "info" }),
      health(ofMax(5, 12)),
    );
    const files = { "a.yaml": HPA, "chart/Chart.yaml": "name: web", "chart/templates/hpa.yaml": HPA };
    const { code, stderr, changed } = await fix(files, report, WRITE);
    expect({ code, changed }).toEqual({ code: 0, changed: { "a.yaml": RAISED } });
    expect(stderr).toMatch(/Left out.*: dev\/web\.\nNote: No chart is rendered for chart\./);
  });

  const oversized = deployment({ containers: [container("web", { cpu: "16", memory: "1Gi" })] });
  it.each([
    ["cheaper", EXAMPLE["web.yaml"]],
    ["rightsized", manifestsOf(oversized, hpa({ min: 12, max: 60 }))],
  ])("places tune's own %s option", async (goal, manifests) => {
    const cwd = folderWith({ "web.yaml": manifests, "cores.csv": csvOf(dailyLoad(7), 7 * DAY) });
    const tuned = await hpaHealth(["tune", "web", "-f", "web.yaml", "--load", "cores.csv", "-o", "json"], { cwd });
    const { patches } = JSON.parse(tuned.stdout).items[0].options.find((option: any) => option.goal === goal);
    const { code, stderr } = await hpaHealth(["fix", "--from", "-", "--goal", goal, "--write", "-f", "."], {
      cwd,
      input: tuned.stdout,
    });
    expect(code, stderr).toBe(0);
    const objects = parseAllDocuments(readFileSync(join(cwd, "web.yaml"), "utf8")).map((document) => document.toJS());
    for (const { kind, body } of patches)
      expect(objects.find((one) => one.kind === kind)).toMatchObject(JSON.parse(body));
  });

  it("places headroom's own maximum, unless Git has a higher one", async () => {
    const text = `${DEPLOYMENT}---\n${HPA}`;
    const { stdout } = await hpaHealth(["headroom", "-f", "-", "--factor", "4", "-o", "json"], { input: text });
    const { changed } = await fix({ "a.yaml": text }, JSON.parse(stdout), ["--write", "-f", "."]);
    expect(changed).toEqual({ "a.yaml": text.replace("maxReplicas: 5", "maxReplicas: 10") });
    const ahead = await fix({ "a.yaml": text.replace("maxReplicas: 5", "maxReplicas: 30") }, JSON.parse(stdout), [
      "--write",
      "-f",
      ".",
    ]);
    expect([ahead.code, ahead.changed]).toEqual([1, {}]);
  });

  it("only prints the patch of a quota", async () => {
    const quota = {
      apiVersion: "v1",
      kind: "ResourceQuota",
      name: "compute",
      type: "merge",
      body: '{"spec":{"hard":{"pods":"20"}}}',
    };
    const report = {
      kind: "HeadroomReport",
      context: "prod",
      items: [
        {
          namespace: "shop",
          name: "web",
          patch: asPatch(ofMax(5, 12)),
          changeSet: { changes: [ofMax(5, 12)], restsOn: [] },
        },
      ],
      shortages: [{ namespace: "shop", patch: quota }],
    };
    const written = "{apiVersion: v1, kind: ResourceQuota, metadata: {name: compute}, spec: {hard: {pods: 9}}}";
    const { code, stderr, changed } = await fix({ "a.yaml": HPA, "quota.yaml": written }, report, WRITE);
    expect({ code, changed }).toEqual({ code: 0, changed: { "a.yaml": RAISED } });
    expect(stderr).toContain("kubectl --context prod -n shop patch resourcequota/compute");
  });

  const renaming = { ...ofHpa([], "web", "other"), field: ["metadata", "name"] };
  it.each<[string, string[], string]>([
    ["", ["-f", "."], "<stdin> is empty"],
    [HPA, ["-f", "."], "is not one report"],
    [JSON.stringify(tuneReport(renaming)), ["-f", "."], "changeSet.changes[0].field: it is neither a field of a spec"],
    [JSON.stringify(checkReport(health(renaming))), ["-f", "."], "hpahealth.dev/changes.CappedAtMax in <stdin>"],
    [JSON.stringify({ ...retargeted, kind: undefined }), ["-f", "."], "has no kind"],
    [JSON.stringify(capped()), ["--goal", "safer", "-f", "."], "is not a report of tune"],
    [JSON.stringify(capped()), ["-f", "gone.yaml"], "cannot read gone.yaml"],
    [JSON.stringify(capped()), ["-f", "-"], "Give -f a file or a folder"],
    [JSON.stringify(capped()), ["--chart", "."], "all of --chart, --release and --values"],
  ])("exits with 2 for a wrong call (%#)", async (input, args, why) => {
    const { code, stderr } = await hpaHealth(["fix", "--from", "-", ...args], { input, cwd: folderWith() });
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining(why) });
  });
});
