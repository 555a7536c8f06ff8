// The report of a fleet whose past is in a real Prometheus.
import type { Page } from "playwright-core";
import { afterAll, beforeAll, expect, it } from "vitest";
import { container, deployment, hpa } from "../e2e/harness/manifests.ts";
import { Sandbox } from "../e2e/harness/processes.ts";
import { manifestsOf } from "../test/tuning/example.ts";
import { FLEET, pastOf, STEP_MS } from "../test/tuning/fleet.ts";
import { startWithFleet } from "../test/tuning/prometheus.ts";
import { isOnFirstScreen, PHONE, report, tabTo, textOf, useBrowser } from "./pages.ts";

const open = useBrowser();
const sandbox = new Sandbox();
const TEAM = "<img src=x>";
// The eleventh with a history, and so the first to get a coarse chart.
const last = { ...FLEET.sound, objects: JSON.parse(JSON.stringify(FLEET.sound.objects).replaceAll("sound", "spare")) };
const services = [...Object.values(FLEET), last];
const faulty = [
  {
    ...deployment({ name: "bare", containers: [container("app", { memory: "1Gi" })] }),
    metadata: { name: "bare", labels: { team: TEAM } },
  },
  hpa({ name: "bare", target: { name: "bare" } }),
];
const files = { "fleet.yaml": manifestsOf(...services.flatMap(({ objects }) => objects), ...faulty) };
let [fleet, empty] = ["", ""];

beforeAll(async () => {
  const prometheus = await startWithFleet(
    sandbox,
    services.map((service) => pastOf(service)),
    { stepMs: STEP_MS },
  );
  const args = ["tune", "-f=fleet.yaml", `--prometheus=${prometheus}`, "--sync-period=30s", "--only=max,target"];
  fleet = await report([...args, "--group-by=team"], files);
  empty = await report([...args, "-l=team=none"], files);
}, 240_000);
afterAll(() => sandbox.close());

const everyHpa = (page: Page) => page.getByRole("table", { name: "Every HPA" });
const teams = (page: Page) => page.getByRole("table", { name: "By team" });

it("has the totals, the risks, the faults and the teams on the first screen, and draws no chart yet", async () => {
  const page = await open(fleet);
  await textOf(page.locator(".overview .answer")).toMatch(/^12 HPAs: 2 at risk, .* The advice saves [\d.]+ cores/);
  expect(await page.locator(".urgent li").allInnerTexts()).toEqual([
    expect.stringMatching(/^default\/capped: Its pods are overloaded \d+% of the time\. Set maxReplicas 9 → /),
    expect.stringMatching(/^default\/bursty: /),
    expect.stringMatching(/^default\/bare: .*MissingRequest/),
  ]);
  expect(await isOnFirstScreen(page, teams(page))).toBe(true);
  await textOf(teams(page)).toContain(`team=${TEAM}`);
  expect(await page.locator("canvas, img, section:visible").count()).toBe(0);
});

it("sorts by keyboard, by the numbers and within each team", async () => {
  const page = await open(fleet);
  const search = everyHpa(page).locator("tbody", { hasText: "team=search" }).getByRole("link");
  await tabTo(page, teams(page).getByRole("button", { name: "HPAs at risk" }));
  await page.keyboard.press("Enter");
  expect(await teams(page).getByRole("link").first().innerText()).toBe("team=shop");

  // They request 12, 6 and 6 cores, which as text would sort the other way.
  await tabTo(page, everyHpa(page).getByRole("button", { name: "Cores requested" }));
  await page.keyboard.press("Enter");
  expect(await search.first().innerText()).toBe("default/oversized");
  await page.keyboard.press("Enter");
  expect(await search.last().innerText()).toBe("default/oversized");
  await textOf(everyHpa(page).locator("[aria-sort=ascending]")).toBe("Cores requested");
});

it("leads by keyboard to an HPA, whose charts alone are drawn, and back to its row", async () => {
  const page = await open(fleet);
  const row = everyHpa(page).getByRole("link", { name: "capped" });
  await tabTo(page, row);
  await page.keyboard.press("Enter");
  await textOf(page.locator("h1:visible")).toBe("default/capped");
  await textOf(page.locator(".answer:visible")).toMatch(/^At risk: [^]*To end the risk, set maxReplicas .* costs/);
  await textOf(page.locator("figure .legend")).toContain('"current" is overloaded');
  expect(await page.locator("canvas").count()).toBe(3);

  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await textOf(page.locator(":focus")).toBe("default/capped");
  expect(await isOnFirstScreen(page, row)).toBe(true);
});

it("leads by touch from every row to its HPA, with a chart wherever there is a history", async () => {
  const page = await open(fleet, PHONE);
  expect(await everyHpa(page).evaluate((table) => table.scrollWidth)).toBeLessThan(390);
  const sizes: Record<string, number> = {};
  for (const name of [...Object.keys(FLEET), "spare"]) {
    await everyHpa(page).getByRole("link", { name }).tap();
    await textOf(page.locator("h1:visible")).toBe(`default/${name}`);
    expect(await isOnFirstScreen(page, page.locator("h1:visible"))).toBe(true);
    await textOf(page.locator("figure:visible .legend")).toContain("Each point is the peak of");
    sizes[name] = (await page.locator("figure:visible").getAttribute("data-chart"))!.length;
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(390);
    await page.getByRole("link", { name: "All HPAs" }).tap();
  }
  expect(sizes.spare).toBeLessThan(sizes.sound! / 10);

  await everyHpa(page).getByRole("link", { name: "bare" }).tap();
  await textOf(page.locator(".answer:visible")).toMatch(/^We cannot tell what to set: it has a fault/);
});

it("says that nothing was selected", async () => {
  const page = await open(empty);
  await textOf(page.locator(".answer")).toMatch(/^No HPA was selected/);
  expect(await page.locator("table").count()).toBe(0);
});
