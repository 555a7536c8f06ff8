import { expect, it } from "vitest";
import {
  MINUTE,
  NOW,
  WEB,
  container,
  fixOf,
  headline,
  pods,
  reasonsOf,
  samplesOf,
  statusOf,
  watch,
} from "../fixtures.ts";

function withSidecar(request, usage, level) {
  const containers = [WEB, container("agent", { cpu: request })];
  const samples = samplesOf(pods(2), () => ({ web: { cpu: usage.web }, agent: { cpu: usage.agent } }));
  return { containers, levels: [level], evidence: { samples } };
}

it("sees a large request hide the main container's load", () => {
  const status = statusOf(withSidecar("400m", { web: "200m", agent: "5m" }, 41));
  expect(headline(status)).toBe("Degraded/SidecarSkew");
  expect(status.message).toMatch(/^"web" is above.*"agent" hides/);
  expect(fixOf(status)).toContain("ContainerResource");
});

it("sees a request of zero inflate it", () => {
  expect(statusOf(withSidecar("0", { web: "40m", agent: "60m" }, 100)).message).toMatch(
    /^"web" is below.*"agent" inflates/,
  );
});

it("stays quiet about an ordinary sidecar", () => {
  expect(reasonsOf(statusOf(withSidecar("20m", { web: "80m", agent: "4m" }, 70)))).toEqual([]);
});

it("samples a multi-container target every ten minutes, without holding up its verdict", () => {
  const options = withSidecar("20m", { web: "80m", agent: "4m" }, 70);
  expect(watch(options)).toMatchObject({ missingEvidence: [], recheckAt: NOW + 10 * MINUTE });
  expect(watch({ ...options, now: NOW + 10 * MINUTE }).missingEvidence).toEqual([
    { kind: "samples", essential: false },
  ]);
});

/** Each entry is a container's name, request and usage. */
function withContainers(entries, level, spec = {}) {
  const selected = pods(4, { containers: entries.map(([name, cpu]) => container(name, { cpu })), spec });
  const samples = samplesOf(selected, () => Object.fromEntries(entries.map(([name, , cpu]) => [name, { cpu }])));
  return statusOf({ asked: 4, selected, levels: [level], evidence: { samples } });
}

it.each(["cloud-sql-proxy", "tunnel"])("does not take %s for the main container because it comes first", (first) => {
  const status = withContainers(
    [
      [first, "100m", "5m"],
      ["app", "900m", "695m"],
    ],
    70,
  );
  expect(reasonsOf(status)).toEqual([]);
});

it.each([
  ["the other is a known helper", "fluent-bit", "app", {}],
  ["the workload is named after it", "tunnel", "web", {}],
  ["it is kubectl's default", "tunnel", "app", { defaultContainer: "app" }],
])("knows the main container where %s", (_, first, second, spec) => {
  const status = withContainers(
    [
      [first, "400m", "5m"],
      [second, "100m", "200m"],
    ],
    41,
    spec,
  );
  expect(fixOf(status)).toContain(`Scale on "${second}" alone`);
});

it("advises scaling on neither container where nothing says which is main", () => {
  const status = withContainers(
    [
      ["tunnel", "400m", "5m"],
      ["app", "100m", "200m"],
    ],
    41,
  );
  expect(status.message).toMatch(/^"app" is above/);
  expect(fixOf(status)).toMatch(/^Size the cpu request of each container/);
});

it("stays quiet about a small container above its target where none is known to be main", () => {
  expect(
    reasonsOf(
      withContainers(
        [
          ["tunnel", "10m", "30m"],
          ["app", "990m", "670m"],
        ],
        70,
      ),
    ),
  ).toEqual([]);
});
