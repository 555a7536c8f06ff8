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
