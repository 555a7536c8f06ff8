import { describe, expect, it } from "vitest";
import { type State, STATES } from "../../src/api/reasons.ts";
import { imageOf, readDocuments, renderChart, runTool, VERSION, workflowsOfManual } from "./render.ts";

describe("the GitOps examples", () => {
  it("Argo CD's Application points at the chart of this version, with values that it accepts", () => {
    const [{ spec }] = readDocuments("config/examples/argocd/application.yaml");
    expect(spec.source).toMatchObject({ path: "config/chart", targetRevision: `v${VERSION}` });
    expect(imageOf(renderChart(spec.source.helm.valuesObject, spec.destination.namespace))).toMatch(/^YOUR_REGISTRY/);
  });

  it("Flux's HelmRelease points at the chart of this version, with values that it accepts", () => {
    const [source, { spec }] = readDocuments("config/examples/flux/helm-release.yaml");
    expect(source.spec.ref).toEqual({ tag: `v${VERSION}` });
    expect(spec.chart.spec).toMatchObject({
      chart: "config/chart",
      sourceRef: { kind: source.kind, name: source.metadata.name },
    });
    expect(imageOf(renderChart(spec.values, spec.targetNamespace))).toMatch(/^YOUR_REGISTRY/);
  });
});

describe("the Argo CD health check", () => {
  const [patch] = readDocuments("config/examples/argocd/argocd-cm-patch.yaml");

  /** Runs the script with `obj` as its only global, since Argo CD opens few of Lua's libraries. */
  function health(luaObject: string): string {
    const program = `
      local check = assert(loadstring([==[${patch.data["resource.customizations.health.hpahealth.dev_HpaHealth"]}]==]))
      local health = setfenv(check, { obj = ${luaObject} })()
      io.write(health.status, "|", health.message)`;
    return runTool("lua", ["-"], program);
  }

  const withState = (state: string) => `{ status = { state = "${state}", reason = "Why", message = "a sentence" } }`;
  const expected: Record<State, string> = {
    Healthy: "Healthy",
    Pending: "Progressing",
    Inactive: "Suspended",
    Degraded: "Degraded",
    Failing: "Degraded",
    Unknown: "Unknown",
  };

  it.each(STATES)("maps the state %s", (state) => {
    expect(health(withState(state))).toBe(`${expected[state]}|Why: a sentence`);
  });

  it("is Progressing before the first status", () => {
    expect(health("{}")).toBe("Progressing|Waiting for the first diagnosis");
  });

  it("does not take a state from a later release for healthy", () => {
    expect(health(withState("Newer"))).toBe("Unknown|Why: a sentence");
  });
});

it.each(["test", "release"])("the GitHub workflow %s passes actionlint", (name) => {
  expect(runTool("actionlint", [`.github/workflows/${name}.yaml`])).toBe("");
});

it("the workflows of the manual pass actionlint", () => {
  const workflows = workflowsOfManual();
  expect(workflows.flatMap(({ jobs }) => Object.keys(jobs))).toEqual(["hpa-health", "plan", "tune"]);
  for (const workflow of workflows) expect(runTool("actionlint", ["-"], JSON.stringify(workflow))).toBe("");
});
