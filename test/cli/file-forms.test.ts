import { symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { dump, loadAll } from "js-yaml";
import { describe, expect, it } from "vitest";
import { BUNDLE, checkInput, folderWith, hpaHealth, ROOT, run, SHOP } from "./program.ts";

const [deployment, hpa] = loadAll(SHOP) as [any, any];
const pretty = (value: unknown, indent: string | number = 2) => JSON.stringify(value, null, indent);
const list = { apiVersion: "v1", items: [deployment, hpa], kind: "List" };
const typedList = ({ apiVersion, kind, ...item }: any) => ({ apiVersion, kind: `${kind}List`, items: [item] });

describe.concurrent("one manifest, however it is saved or typed", () => {
  it.each<[string, string | Uint8Array, number, number]>([
    ["as it is", SHOP, 23, 20],
    ["with a BOM and CRLF", `\uFEFF${SHOP.replaceAll("\n", "\r\n")}`, 23, 20],
    ["joined from files that each have a BOM", `\uFEFF${SHOP.replace("---\n", "$&\uFEFF")}`, 23, 20],
    ["in UTF-16, as PowerShell redirects", Buffer.from(`\uFEFF${SHOP}`, "utf16le"), 23, 20],
    ["with a Latin-1 comment", Buffer.from(`# caf\u00e9\n${SHOP}`, "latin1"), 24, 21],
    ["among empty documents and comments", `---\n# Source: a\n---\n\n# b\n${SHOP}---\n...\n`, 28, 25],
    ["beside other YAML", `${SHOP}---\n- 1\n---\ntext\n---\nkind: Deployment\nid: !Ref x\nall: !Sub [a]\n`, 23, 20],
    ["beside an unrelated, broken object", `${SHOP}---\n{apiVersion: apps/v1, kind: Deployment, spec: 3}`, 23, 20],
    ["with a repeated label", SHOP.replace("        app: search\n", "$&$&"), 24, 21],
    ["with a number as a quantity", SHOP.replace("400m", "0.4"), 23, 20],
    ["with a bare fraction", SHOP.replace("400m", ".4"), 23, 20],
    ["with YAML 1.1 integers", SHOP.replace("maxReplicas: 10", "maxReplicas: 012").replace(": 70", ": 7_0"), 23, 20],
    ["with empty fields", SHOP.replace("image: log-agent", "$&\n          resources:\n      initContainers:"), 25, 20],
    [
      "with a bracket closed at its key",
      SHOP.replace("image: log-agent", "$&\n          args: [\n          ]"),
      25,
      20,
    ],
    [
      "with anchors and a merge key",
      SHOP.replace("matchLabels:", "matchLabels: &labels").replace("        app: search", "        <<: *labels"),
      23,
      20,
    ],
    [
      "with a closing bracket that is not indented, which kubectl accepts",
      SHOP.replace("image: log-agent", 'image: log-agent\n          args: [\n            "-v"\n          ]'),
      26,
      20,
    ],
    ["as a List", dump(list, { noArrayIndent: true }), 24, 22],
    ["as JSON", pretty(list), 43, 34],
    ["as JSON with tabs", pretty(list, "\t"), 43, 34],
    ["as one line of JSON", JSON.stringify(list), 1, 1],
    ["as a JSON array", pretty(list.items), 41, 32],
    ["as JSON objects in a row", `${pretty(deployment)}\n${pretty(hpa)}\n`, 39, 31],
    ["as the API's own lists", `${JSON.stringify(typedList(deployment))}\n${JSON.stringify(typedList(hpa))}`, 2, 1],
  ])("%s", async (_, input, hpaLine, containerLine) => {
    const { code, items } = await checkInput(input);
    expect(items).toHaveLength(1);
    expect(items[0]).toMatchObject({
      kind: "HpaHealth",
      metadata: {
        namespace: "default",
        name: "search",
        annotations: {
          "hpahealth.dev/source": `<stdin>:${hpaLine}`,
          "hpahealth.dev/source.MissingRequest": `<stdin>:${containerLine}`,
        },
      },
      status: {
        state: "Degraded",
        message: 'container "log-agent" has no cpu request',
        replicas: { min: 2, max: 10 },
        metrics: [{ name: "cpu", target: "70%" }],
      },
    });
    expect(code).toBe(1);
  });

  it.each([
    ["helm", ["template", "shop", "."]],
    ["kustomize", ["build", "templates"]],
  ])("as %s renders it", async (tool, args) => {
    const cwd = folderWith({
      "Chart.yaml": "{apiVersion: v2, name: shop, version: 1.0.0}",
      ".helmignore": "kustomization.yaml",
      "templates/shop.yaml": SHOP,
      "templates/kustomization.yaml": "resources: [shop.yaml]",
    });
    const { stdout } = await run(join(ROOT, ".tools/test/bin", tool), args, { cwd });
    expect((await checkInput(stdout)).verdicts).toEqual(["default/search Degraded MissingRequest"]);
  });
});

describe.concurrent("folders", () => {
  const sound = SHOP.replace("image: log-agent", "$&\n          resources: {limits: {cpu: 100m}}");

  it("reads every manifest below one, once, and names each finding's own file", async () => {
    const cwd = folderWith({
      "k8s/apps/search.YML": dump(deployment),
      "k8s/hpa.json": pretty(hpa),
      "k8s/README.md": "{ not YAML",
      "k8s/.git/config.yaml": "{ not YAML",
    });
    symlinkSync("..", join(cwd, "k8s/apps/loop"));
    const { stdout } = await hpaHealth(["check", "-f", "k8s", "-f", "./k8s/hpa.json"], { cwd });
    expect(stdout).toContain("Degraded default/search: MissingRequest (k8s/hpa.json:1)\n");
    expect(stdout).toContain('  k8s/apps/search.YML:20: container "log-agent" has no cpu request\n  Fix: Add');
    expect(stdout).toMatch(/1 HPA: 1 Degraded\n$/);
  });

  it("judges each environment by its own files", async () => {
    const cwd = folderWith({
      "dev/app.yaml": dump(deployment),
      "dev/hpa.yaml": dump(hpa),
      "prod/all.yaml": sound,
    });
    const { stdout } = await hpaHealth(["check", "-f", "."], { cwd });
    expect(stdout).toMatch(/^Degraded .*dev\/hpa.yaml:1/m);
    expect(stdout).toMatch(/^Healthy .*prod\/all.yaml:24/m);
    expect(stdout).toContain("defined in several files");
  });

  it("does not take a stray patch for the whole object", async () => {
    const patch = ({ apiVersion, kind, metadata }: any, spec: object) => dump({ apiVersion, kind, metadata, spec });
    const cwd = folderWith({
      "base/all.yaml": sound,
      "prod/patch.yaml": `${patch(deployment, { replicas: 3 })}---\n${patch(hpa, { maxReplicas: 30 })}`,
    });
    const { code, stdout } = await hpaHealth(["check", "-f", "."], { cwd });
    expect(stdout).toMatch(/1 HPA: 1 Healthy\nNote: Patches .* are not applied, such as the one in prod.patch.yaml:1/);
    expect(stdout).not.toContain("several files");
    expect(code).toBe(0);
  });

  it("reads a pipe that is named as a file", async () => {
    const script = `"$0" "$1" check -f <(cat)`;
    expect((await run("bash", ["-c", script, process.execPath, BUNDLE], { input: SHOP })).stdout).toContain(
      "log-agent",
    );
  });

  it("says so when there is no HPA", async () => {
    const input = dump(deployment);
    expect(await hpaHealth(["check", "-f", "-"], { input })).toEqual({
      code: 0,
      stdout: "Note: The input holds no HorizontalPodAutoscaler.\n",
      stderr: "",
    });
  });
});

describe.concurrent("bad input ends with one line and exit code 2", () => {
  const bomb = Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} [${`*a${n},`.repeat(9)}]`).join("\n");

  it.each([
    ["wrong indentation", SHOP.replace("  maxReplicas", "   maxReplicas"), /^app.yaml:33: bad indentation/],
    ["a tab", SHOP.replace("  maxReplicas", "\tmaxReplicas"), /^app.yaml:33: tab characters/],
    ["JSON that is cut off", '{\n"kind": "List",\n"items": [\n', /^app.yaml:3: unexpected end/],
    ["an unknown alias", "a: 1\nb: *nope", /^app.yaml:2: unidentified alias "nope"/],
    ["binary data", "\u0000\u0001", /^app.yaml:1: null byte/],
    ["objects joined without ---", SHOP.replace("---\n", ""), /^app.yaml:23: a second "kind".* --- /],
    ["a template's control line", `{{- if .Values.hpa }}\n${SHOP}`, /^app.yaml:1: .*render it first/],
    ["an alias bomb", `a0: &a0 [x]\n${bomb}`, /^app.yaml:7: aliases expand past the limit of 1,000,000/],
    ["endless nesting", "[".repeat(100_000), /^app.yaml:1: nesting exceeded/],
  ])("%s", async (_, text, expected) => {
    const cwd = folderWith({ "app.yaml": text });
    const { code, stdout, stderr } = await hpaHealth(["check", "-f", "app.yaml"], { cwd });
    expect(stderr).toMatch(/^hpa-health: .*\n$/);
    expect(stderr.replace("hpa-health: ", "")).toMatch(expected);
    expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
  });

  it("a file past the size limit", async () => {
    const cwd = folderWith({ "huge.yaml": "" });
    truncateSync(join(cwd, "huge.yaml"), 401 * 2 ** 20);
    expect(await hpaHealth(["check", "-f", "huge.yaml"], { cwd })).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/^hpa-health: huge.yaml is over the limit of 400 MiB.*\n$/),
    });
  });

  it("a file that is not there", async () => {
    expect(await hpaHealth(["check", "-f", "nope.yaml"])).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/^hpa-health: cannot read nope.yaml: no such file or directory.*\n$/),
    });
  });
});

describe.concurrent("an object that cannot be judged is Unknown, with its place and the cause", () => {
  it.each([
    ["a template", SHOP.replace(": 10", ": {{ .Values.max }}"), /spec.maxReplicas.*render it first/],
    ["a quoted count", SHOP.replace(": 10", ': "10"'), /spec.maxReplicas is "10".*without quotes/],
    ["a wrong quantity", SHOP.replace("400m", "0,4"), /app.yaml:1: .*containers\[0\].resources.requests.cpu is "0,4"/],
    ["a YAML 1.1 boolean as a label", SHOP.replaceAll("app: search", "app: no"), /matchLabels.app is false.*quotes/],
    ["no maxReplicas", SHOP.replace("maxReplicas", "maxreplicas"), /spec.maxReplicas is missing/],
    ["bounds the wrong way round", SHOP.replace(": 10", ": 1"), /minReplicas above maxReplicas/],
    ["a metric without its source", SHOP.replace("type: Resource", "type: Pods"), /metrics\[0\] has no "pods"/],
    ["an unknown version", SHOP.replace("autoscaling/v2", "autoscaling/v3"), /Use autoscaling\/v2/],
  ])("%s", async (_, text, expected) => {
    const { code, stdout } = await hpaHealth(["check", "-f", "app.yaml"], { cwd: folderWith({ "app.yaml": text }) });
    expect(stdout).toMatch(/^Unknown  default\/search: .* \(app.yaml:23\)\n/);
    expect(stdout).toMatch(expected);
    expect(code).toBe(2);
  });
});
