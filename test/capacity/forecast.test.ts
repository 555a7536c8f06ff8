// What several HPAs do to each other on the nodes. e2e/headroom-differential.test.ts holds one alone to the scheduler.
import { describe, expect, it } from "vitest";
import { HOSTNAME, node, ZONE } from "../../e2e/harness/nodes.ts";
import type { NodeView } from "../../src/autoscaling/scheduling.ts";
import { forecast, type Scenario } from "../../src/capacity/forecast.ts";
import type { GrowingWorkload } from "../../src/capacity/reach.ts";
import { projectPod } from "../../src/cluster/project/pod.ts";
import { projectQuota } from "../../src/cluster/project/quota.ts";
import { projectNode, projectPlacement } from "../../src/cluster/project/scheduling.ts";

interface App {
  /** The node of each pod. Its load fills them to their target. */
  on: string[];
  cpu?: string;
  spec?: object;
  status?: object;
  kind?: string;
  /** It has no HPA. */
  fixed?: boolean;
  workload?: Partial<GrowingWorkload>;
}

function ask(
  nodes: object[],
  apps: Record<string, App>,
  scenario: Partial<Scenario> = {},
  known: Partial<NodeView> = {},
) {
  const all = Object.entries(apps).map(([name, { on, cpu = "1", spec, status, kind = "ReplicaSet", ...rest }]) => {
    const placed = on.map((nodeName, index) => {
      const metadata = {
        namespace: "shop",
        name: `${name}-${index}`,
        labels: { app: name },
        ownerReferences: [{ kind, name, controller: true }],
      };
      const raw = {
        metadata,
        spec: { nodeName, containers: [{ name, resources: { requests: { cpu } } }], ...spec },
        status,
      };
      return { pod: projectPod(raw), placement: projectPlacement(raw.spec) };
    });
    return { name, placed, ...rest };
  });
  const workloads = all
    .filter(({ fixed }) => !fixed)
    .map(({ name, placed, workload }): GrowingWorkload => ({
      namespace: "shop",
      name,
      min: 1,
      max: 20,
      demand: {
        loads: [{ target: 100, total: 100 * placed.length }],
        asked: placed.length,
        tolerance: { up: 0.1, down: 0.1, asRange: true },
      },
      pods: placed.map(({ pod }) => pod),
      existing: placed.length,
      spec: placed[0]!.pod.spec,
      model: placed[0],
      quotas: [],
      unknowns: [],
      ...workload,
    }));
  const view = { nodes: nodes.map(projectNode), pods: all.flatMap(({ placed }) => placed), ...known };
  const { results, shortages } = forecast(workloads, view, { factor: 1, losses: [], fixedNodes: true, ...scenario });
  return {
    holds: Object.fromEntries(results.map(({ workload, holds }) => [workload.name, holds])),
    of: (name: string) => results.find(({ workload }) => workload.name === name)!,
    shortages: shortages.map(({ name, lacks, workloads }) => ({
      name,
      lacks,
      hpas: workloads.map((one) => one.name).sort(),
    })),
  };
}

const sized = (name: string, cpu: number, labels = {}) => node(name, labels, { cpu: String(cpu) });
const zones = (cpu = 8) => ["a", "b", "c"].map((zone) => sized(zone, cpu, { [ZONE]: zone }));
const lose = (...values: string[]) => ({ losses: values.map((value) => ({ label: ZONE, value })) });
const selecting = (app: string) => ({ labelSelector: { matchLabels: { app } } });
const spread = (topologyKey: string, rest = {}) => ({
  topologyKey,
  maxSkew: 1,
  whenUnsatisfiable: "DoNotSchedule",
  ...selecting("web"),
  ...rest,
});
const apartFrom = (app: string) => ({
  affinity: {
    podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: HOSTNAME, ...selecting(app) }] },
  },
});

describe("what a node has free", () => {
  const web = { on: ["n"] };

  it("is nothing on a cordoned node, even before its taint has come", () => {
    const spare = (spec: object) => [sized("n", 1), node("spare", {}, { cpu: "4" }, spec)];
    expect(ask(spare({}), { web }, { factor: 2 }).of("web")).toMatchObject({ holds: true, reachable: 5 });
    expect(ask(spare({ unschedulable: true }), { web }, { factor: 2 }).of("web")).toMatchObject({
      holds: false,
      reachable: 1,
    });
  });

  it.each([
    ["shrinks", "1", "3"],
    ["grows", "3", "1"],
  ])("leaves out the larger size of a pod that %s in place", (_, cpu, inForce) => {
    const status = {
      conditions: [{ type: "PodResizeInProgress", status: "True" }],
      containerStatuses: [{ name: "db", resources: { requests: { cpu: inForce } } }],
    };
    const db = { on: ["n"], cpu, status, fixed: true };
    expect(ask([sized("n", 5)], { web, db }, { factor: 3 }).of("web")).toMatchObject({ holds: false, reachable: 2 });
  });
});

describe("a pool that is shared", () => {
  const three = { a: { on: ["n"] }, b: { on: ["n"] }, c: { on: ["n"] } };

  it("fails all that grow into it, though each would fit alone", () => {
    const { holds, of, shortages } = ask([sized("n", 5)], three, { factor: 2 });
    expect(holds).toEqual({ a: false, b: false, c: false });
    expect(of("a").reachable).toBe(3);
    expect(shortages).toEqual([{ name: "*", lacks: { cpu: 1000n }, hpas: ["a", "b", "c"] }]);
  });

  it("fails none where they just fit", () => {
    expect(ask([sized("n", 6)], three, { factor: 2 })).toMatchObject({
      holds: { a: true, b: true, c: true },
      shortages: [],
    });
  });

  it("leaves them unknown while nodes may be added, unless another limit binds", () => {
    const { holds, of } = ask(
      [sized("n", 4)],
      { ...three, c: { on: ["n"], workload: { max: 1 } } },
      { factor: 2, fixedNodes: false },
    );
    expect(holds).toEqual({ a: undefined, b: undefined, c: false });
    expect(of("c")).toMatchObject({ lacks: ["max"], obstacle: undefined });
  });

  it("does not fail those of another pool, or those that can go elsewhere", () => {
    const nodes = [sized("small", 2, { pool: "small" }), sized("large", 16, { pool: "large" })];
    const inPool = (pool: string) => ({ on: [pool], spec: { nodeSelector: { pool } } });
    const { holds } = ask(
      nodes,
      { tight: inPool("small"), roomy: inPool("large"), any: { on: ["large"] } },
      { factor: 3 },
    );
    expect(holds).toEqual({ tight: false, roomy: true, any: true });
  });

  it("does not fail small pods for one that fits nowhere", () => {
    const { holds } = ask([sized("n", 8)], { giant: { on: ["n"], cpu: "5" }, small: { on: ["n"] } }, { factor: 2 });
    expect(holds).toEqual({ giant: false, small: true });
  });

  it("has room where placeholders of a lower priority make way", () => {
    const held = (priority: number) =>
      ask(
        [sized("n", 4)],
        { web: { on: ["n"] }, spare: { on: ["n"], cpu: "3", spec: { priority }, fixed: true } },
        { factor: 4 },
      );
    expect([held(-1).holds.web, held(0).holds.web]).toEqual([true, false]);
  });
});

describe("preemption", () => {
  const four = ["n", "n", "n", "n"];
  const urgent = { on: ["n"], spec: { priority: 100 } };
  const steady = {
    demand: { loads: [{ target: 100, total: 0 }], asked: 4, tolerance: { up: 0.1, down: 0.1, asRange: true } },
    min: 4,
  };
  const evicted = (result: { evicts: readonly { name: string }[] }) =>
    result.evicts.map(({ name }) => name.split("-")[0]);

  it.each([true, false])("fails a workload that makes way, with fixed nodes %s", (fixedNodes) => {
    const { holds, of, shortages } = ask(
      [sized("n", 6)],
      { urgent, low: { on: four, workload: steady } },
      { factor: 4, fixedNodes },
    );
    expect(holds).toEqual({ urgent: true, low: false });
    expect(of("low").message).toContain("2 of its 4 pods would be preempted for shop/urgent");
    expect(evicted(of("urgent"))).toEqual(["low", "low"]);
    expect(shortages).toEqual([{ name: "*", lacks: { cpu: 2000n }, hpas: ["low"] }]);
  });

  it("evicts nothing while there is free capacity, on any node", () => {
    const { holds, of } = ask(
      [sized("n", 5), sized("m", 3)],
      { urgent, low: { on: four, workload: steady } },
      { factor: 4 },
    );
    expect([holds, of("urgent").evicts]).toEqual([{ urgent: true, low: true }, []]);
  });

  it("does not fail one that loses only pods beyond its need", () => {
    const low = { on: four, workload: { ...steady, min: 2 } };
    expect(ask([sized("n", 6)], { urgent, low }, { factor: 4 }).holds).toEqual({ urgent: true, low: true });
  });

  it("gives the free capacity to the higher priority where both grow", () => {
    expect(ask([sized("n", 5)], { urgent, low: { on: ["n"] } }, { factor: 3 }).holds).toEqual({
      urgent: true,
      low: false,
    });
  });

  it("takes the least important pods first", () => {
    const apps = {
      urgent,
      db: { on: ["n"], spec: { priority: 50 }, fixed: true },
      spare: { on: ["m"], spec: { priority: -1 }, fixed: true },
    };
    const at = (factor: number) => evicted(ask([sized("n", 2), sized("m", 1)], apps, { factor }).of("urgent"));
    expect([at(2), at(3)]).toEqual([["spare"], ["spare", "db"]]);
  });

  it("cannot tell for one whose pod the scheduler might as well take", () => {
    const one = (on: string) => ({ on: [on], workload: { ...steady, min: 1 } });
    const { holds } = ask([sized("n", 2), sized("m", 1)], { urgent, a: one("n"), b: one("m") }, { factor: 2 });
    expect(new Set([holds.a, holds.b])).toEqual(new Set([false, undefined]));
  });

  it("is not hindered by a workload in another pool that does not preempt", () => {
    const nodes = [sized("n", 4, { pool: "n" }), sized("m", 8, { pool: "m" })];
    const apps = {
      web: { on: ["n"], spec: { nodeSelector: { pool: "n" } } },
      spare: { on: ["n"], cpu: "3", spec: { priority: -1 }, fixed: true },
      polite: { on: ["m"], spec: { nodeSelector: { pool: "m" }, preemptionPolicy: "Never" } },
    };
    expect(ask(nodes, apps, { factor: 4 })).toMatchObject({ holds: { web: true, polite: true }, shortages: [] });
  });

  it("leaves a high priority that does not preempt in a race with a low one", () => {
    const polite = { on: ["n"], spec: { priority: 100, preemptionPolicy: "Never" } };
    const { holds } = ask([sized("n", 5)], { polite, low: { on: ["n"] } }, { factor: 3 });
    expect(holds).toEqual({ polite: false, low: false });
  });
});

describe("what newer versions add", () => {
  it.each([
    ["Infeasible", true],
    ["Deferred", false],
  ])("counts a pod whose resize is %s as the scheduler does", (reason, holds) => {
    const status = {
      conditions: [{ type: "PodResizePending", status: "True", reason }],
      containerStatuses: [{ name: "db", resources: { requests: { cpu: "1" } } }],
    };
    const apps = { web: { on: ["n"] }, db: { on: ["n"], cpu: "4", status, fixed: true } };
    expect(ask([sized("n", 5)], apps, { factor: 3 }).holds.web).toBe(holds);
  });

  it.each([
    ["Gt", "950", true],
    ["Gt", "900", false],
    ["Lt", "850", true],
    ["Lt", "950", false],
    ["Gt", "high", false],
  ])("lets a toleration of %s 900 meet a taint of %s: %s", (operator, value, holds) => {
    const tainted = node("m", {}, {}, { taints: [{ key: "sla", value, effect: "NoSchedule" }] });
    const web = { on: ["n"], spec: { tolerations: [{ key: "sla", operator, value: "900" }] } };
    expect(ask([sized("n", 1), tainted], { web }, { factor: 2 }).holds.web).toBe(holds);
  });

  it("cannot tell for an extended resource that a DeviceClass serves, where no node lists it", () => {
    const gpu = "example.com/gpu";
    const web = { on: ["n"], spec: { containers: [{ name: "web", resources: { requests: { [gpu]: "1" } } }] } };
    const on = (size: object, deviceResources: string[]) =>
      ask([node("n", {}, size)], { web }, { factor: 2 }, { deviceResources }).of("web");
    expect([on({}, [gpu]), on({}, []), on({ [gpu]: "2" }, [gpu])]).toMatchObject([
      { holds: undefined, isUpperBound: true, message: expect.stringContaining("DeviceClass") },
      { holds: false },
      { holds: true, reachable: 2 },
    ]);
  });

  it.each([
    ["karpenter.sh/disrupted", undefined],
    ["ToBeDeletedByClusterAutoscaler", undefined],
    ["dedicated", false],
  ])("takes the taint %s on a zone's only node for what it says of the next node", (key, holds) => {
    const nodes = [
      sized("a", 8, { [ZONE]: "a" }),
      node("b", { [ZONE]: "b" }, {}, { taints: [{ key, effect: "NoSchedule" }] }),
    ];
    const web = { on: ["a", "b"], spec: { topologySpreadConstraints: [spread(ZONE)] } };
    expect(ask(nodes, { web }, { factor: 3, fixedNodes: false }).holds.web).toBe(holds);
  });

  it.each([
    [37, 9],
    [38, 3],
  ])("counts for a spread with an empty selector as Kubernetes 1.%i does", (serverMinor, reachable) => {
    const nodes = [sized("a", 8, { [ZONE]: "a" }), sized("b", 1, { [ZONE]: "b" })];
    const web = { on: ["a"], spec: { topologySpreadConstraints: [spread(ZONE, { labelSelector: {} })] } };
    expect(ask(nodes, { web }, {}, { serverMinor }).of("web").reachable).toBe(reachable);
  });
});

describe("a lost zone", () => {
  it("leaves less room to an HPA where another workload's pods move in, which a DaemonSet's do not", () => {
    const beside = (kind: string) =>
      ask(
        zones(3),
        {
          web: { on: ["a", "b", "c"] },
          other: { on: ["a"], cpu: "2", kind, fixed: true },
          full: { on: ["c"], cpu: "2", fixed: true },
        },
        lose("a"),
      );
    expect([beside("ReplicaSet").holds.web, beside("DaemonSet").holds.web]).toEqual([false, true]);
  });

  it("is each in turn, and the worst counts", () => {
    const { of } = ask(
      zones(),
      { web: { on: ["b"], spec: { nodeSelector: { [ZONE]: "b" } } } },
      { ...lose("a", "b", "c"), fixedNodes: false },
    );
    expect(of("web")).toMatchObject({ holds: false, reachable: 0, loss: { value: "b" } });
  });

  it.each([
    [{}, /still counts .* set nodeTaintsPolicy: Honor/],
    [{ nodeTaintsPolicy: "Honor", minDomains: 3 }, /minDomains: lower that$/],
    [{ minDomains: 3 }, /minDomains: lower that, and set nodeTaintsPolicy: Honor/],
  ])("stops a spread with %j, whatever nodes are added", (rest, message) => {
    const web = { on: ["a", "a", "b", "b", "c", "c"], spec: { topologySpreadConstraints: [spread(ZONE, rest)] } };
    const { of, shortages } = ask(zones(), { web }, { ...lose("a"), fixedNodes: false });
    expect(of("web")).toMatchObject({ holds: false, reachable: 4, message: expect.stringMatching(message) });
    expect(shortages).toEqual([]);
  });

  it("costs the pods that an overdrawn quota does not admit again", () => {
    const under = (pods: string) => {
      const quotas = [
        projectQuota({ metadata: { name: "compute" }, spec: { hard: { pods } }, status: { used: { pods: "3" } } }),
      ];
      return ask(zones(), { web: { on: ["a", "b", "c"], workload: { quotas } } }, lose("a")).of("web");
    };
    expect([under("2"), under("3")]).toMatchObject([
      { holds: false, reachable: 2 },
      { holds: true, reachable: 3 },
    ]);
  });

  it("is unknown for a StatefulSet that loses a pod, and not for one that loses none", () => {
    const apps = { hit: { on: ["a", "b"], kind: "StatefulSet" }, spared: { on: ["b", "c"], kind: "StatefulSet" } };
    expect(ask(zones(), apps, lose("a")).holds).toEqual({ hit: undefined, spared: true });
  });
});

describe("what is not modelled", () => {
  const podAffinity = { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: ZONE, ...selecting("db") }] };

  it.each<[string, object, object?]>([
    ["volumes", { volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }] }],
    ["host ports", { containers: [{ name: "web", ports: [{ containerPort: 80, hostPort: 80 }] }] }],
    ["affinity to other pods", { affinity: { podAffinity } }],
    ["anti-affinity to other pods", apartFrom("db")],
    ["anti-affinity to other pods", {}, apartFrom("web")],
    ["several placement rules at once", { topologySpreadConstraints: [spread(ZONE), spread(HOSTNAME)] }],
  ])("makes the count an upper bound: %s", (what, spec, ofOther = {}) => {
    const at = (factor: number) =>
      ask(zones(), { web: { on: ["a"], spec }, db: { on: ["b"], spec: ofOther, fixed: true } }, { factor }).of("web");
    expect(at(2)).toMatchObject({
      holds: undefined,
      isUpperBound: true,
      message: expect.stringContaining(`does not account for ${what}`),
    });
    expect([at(1).holds, at(30).holds]).toEqual([true, false]);
  });

  it("does not include a ConfigMap's volume, or another workload's anti-affinity to itself", () => {
    const web = { on: ["a"], spec: { volumes: [{ name: "config", configMap: { name: "web" } }] } };
    expect(ask(zones(), { web, db: { on: ["b"], spec: apartFrom("db") } }, { factor: 2 }).holds).toEqual({
      web: true,
      db: true,
    });
  });
});

it("needs no more than the maximum where the controller would be within its tolerance there", () => {
  const at = (factor: number) => ask([sized("n", 99)], { web: { on: ["n"] } }, { factor }).of("web");
  expect([at(21), at(23)]).toMatchObject([
    { needed: 20, holds: true },
    { needed: 23, holds: false },
  ]);
});
