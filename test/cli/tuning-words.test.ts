// The sentences that lead a report of `replay` or `tune`.
import { describe, expect, it } from "vitest";
import { averageValue, cpu, externalMetric, hpa } from "../../e2e/harness/manifests.ts";
import { parseDuration } from "../../src/common/duration.ts";
import { EXAMPLE, manifestsOf, webDeployment } from "../tuning/example.ts";
import { csvOf, DAY, MINUTE } from "../tuning/loads.ts";
import { folderWith, hpaHealth } from "./program.ts";

/** 3 cores, with 8 from 06:00 to 08:00 and 5.5 from 12:00 to 18:00. A pod bears half a core. */
function load(ms: number) {
  const hour = (ms % DAY) / (60 * MINUTE);
  if (hour >= 6 && hour < 8) return 8;
  return hour >= 12 && hour < 18 ? 5.5 : 3;
}

async function run(settings: object, args: string[], loadAt = load) {
  const files = {
    "web.yaml": manifestsOf(webDeployment(), hpa({ max: 60, metrics: [cpu(50)], ...settings })),
    "cores.csv": csvOf(loadAt, DAY, MINUTE),
  };
  return (await hpaHealth([...args, "web", "-f=web.yaml", "--load=cores.csv"], { cwd: folderWith(files) })).stdout;
}
const replay = async (settings: object, ...args: string[]) =>
  JSON.parse(await run(settings, ["replay", "-o=json", ...args]));

describe.concurrent("a replay", () => {
  it("that does harm lists the overloads, and gives the proposal's own time at maxReplicas", async () => {
    const { isHarmful, warnings, overloads, notes } = await replay({}, "--max=10");
    expect([isHarmful, warnings]).toEqual([true, [expect.stringMatching(/would do harm: .* for (8h|7h5\dm), 33%/)]]);
    // The load moves during the minute before a row.
    expect(overloads.longest.map(({ from, to, peak }) => [from.slice(11, 16), to.slice(11, 16), peak])).toEqual([
      ["05:59", "07:59", expect.closeTo(1.6)],
      ["12:00", "17:59", expect.closeTo(1.1)],
    ]);
    expect(notes.filter((note) => note.includes("at maxReplicas"))).toEqual([
      expect.stringMatching(/^Under the proposed settings .* for 24h/),
    ]);
  });

  it.each([
    ["a service", {}, ["--max=10"]],
    [
      "a queue",
      { metrics: [externalMetric("backlog", averageValue("20"))] },
      ["--max=5", "--service-time=1s", "--max-wait=1m"],
    ],
  ])("of %s lists overloads that add up to its total, since it leaves out their pauses", async (_, settings, flags) => {
    // For two hours in each eight, three minutes of too much load and five of little.
    const pulses = (ms: number) =>
      (ms + 240 * MINUTE) % (480 * MINUTE) < 120 * MINUTE && ms % (8 * MINUTE) < 3 * MINUTE ? 9 : 1;
    const report = await run(settings, ["replay", "-o=markdown", ...flags], pulses);
    const rows = report.match(/^\| \d{4}-.*/gm)!.map((row) => row.split(" | "));
    const listedMs = rows.reduce((sum, [, , length]) => sum + parseDuration(length!)!, 0);
    const [, total] = /^\| Hours (?:above ceiling|late) \|.* ([\d.]+) \|$/m.exec(report)!;
    expect(rows).toHaveLength(3);
    expect(listedMs / (60 * MINUTE)).toBeCloseTo(Number(total), 1);
    expect(Number(total)).toBeLessThan(4);
  });

  it("marks a spike in the terminal's chart, and keeps the rest on a scale of its own", async () => {
    const text = await run({}, ["replay"], (ms) => (ms === 200 * MINUTE ? 900 : load(ms)));
    expect(text).toMatch(/cpu +▂+↑▂+▆+▂+▄+▂+ peak 900/);
  });

  it("does harm where it is much worse than a today that is at risk too", async () => {
    const { warnings } = await replay({ max: 12 }, "--max=10");
    expect(warnings).toEqual([expect.stringMatching(/for (8h|7h5\dm),.* With today's settings it is (2h|1h5\dm)\./)]);
  });

  it("does none where it only leaves today's risk, and says that the risk stays", async () => {
    const { isHarmful, summary, overloads } = await replay({ max: 12 }, "--max=14");
    expect([isHarmful, overloads.count]).toEqual([false, 1]);
    expect(summary).toEqual([
      expect.stringMatching(/^At risk: with the proposed settings, .* for 2h,/),
      expect.stringMatching(/maxReplicas 12 → 14\. That costs another 0\.3\d cores/),
    ]);
  });

  it("raises no alarm for a lower maximum that bears the load", async () => {
    const { isHarmful, warnings, summary, overloads } = await replay({}, "--max=20");
    expect([isHarmful, warnings, overloads]).toEqual([false, [], undefined]);
    expect(summary).toEqual([expect.stringMatching(/^The proposal is to set maxReplicas 60 → 20\. That saves /)]);
  });

  it("of a queue without --max-wait warns of hours of waiting, and not of a few seconds more", async () => {
    const queue = { metrics: [externalMetric("backlog", averageValue("20"))] };
    const [starved, slower] = await Promise.all(
      ["--max=3", "--target=50"].map((flag) => replay(queue, "--service-time=1s", flag)),
    );
    expect(starved.warnings).toEqual([expect.stringMatching(/may do harm: .* wait up to \d+h.*--max-wait/)]);
    expect([slower.warnings, slower.summary.join()]).toEqual([[], expect.stringMatching(/up to \d+s, against \d+s/)]);
  });
});

it("leads text and Markdown with the same sentences, and the caveat on coarse rows beside them", async () => {
  const args = ["tune", "web", "-f=web.yaml", "--load=cores.csv", "--verbose"];
  const cwd = folderWith(EXAMPLE);
  const [json, ...reports] = await Promise.all(
    [["-o=json"], [], ["-o=markdown"]].map(async (format) => (await hpaHealth([...args, ...format], { cwd })).stdout),
  );
  const { options, coarseness } = JSON.parse(json!).items[0];
  const lead = [
    ...options.map(({ goal, promise }) => `${goal}: ${promise}`),
    "These options are alternatives: apply only one. We recommend cheaper.",
    coarseness,
  ];
  expect(coarseness).toContain("samples are 5m apart");
  for (const report of reports)
    expect(report.replace(/[*\\]/g, "").replace(/\s+/g, " ")).toContain(`default/web ${lead.join(" ")}`);
});

it("says in a plain sentence that it cannot tell", async () => {
  expect(await run({}, ["tune"])).toMatch(/^default\/web\n +We cannot tell what to set: the history is too short/);
});
