// The report of a fleet whose past is in a real Prometheus.
import type { Locator, Page } from "playwright-core";
import { afterAll, beforeAll, expect, it } from "vitest";
import { container, deployment, hpa } from "../e2e/harness/manifests.ts";
import { Sandbox } from "../e2e/harness/processes.ts";
import { manifestsOf } from "../test/tuning/example.ts";
import { FLEET, pastOf, service, STEP_MS } from "../test/tuning/fleet.ts";
import { startWithFleet } from "../test/tuning/prometheus.ts";
import { isOnFirstScreen, PHONE, report, sheetsOf, tabTo, textOf, useBrowser } from "./pages.ts";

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
  ...service("new", TEAM, {}, { load: () => 0 }).objects.map((one) => ({
    ...one,
    metadata: { name: "new", ...(one.kind === "Deployment" && { labels: { team: TEAM } }) },
  })),
];
const files = { "fleet.yaml": manifestsOf(...services.flatMap(({ objects }) => objects), ...faulty) };
let [fleet, empty, large] = ["", "", ""];

beforeAll(async () => {
  const prometheus = await startWithFleet(
    sandbox,
    services.map((service) => pastOf(service)),
    { stepMs: STEP_MS },
  );
  const args = ["tune", "-f=fleet.yaml", `--prometheus=${prometheus}`, "--sync-period=30s", "--only=max,target"];
  fleet = await report([...args, "--group-by=team", "--price=cpu=25,memory=3"], files);
  const many = Array.from({ length: 70 }, (_, index) => hpa({ name: `lost-${index}`, target: { name: "bare" } }));
  large = await report(args, { "fleet.yaml": manifestsOf(faulty[0]!, ...many) });
  empty = await report([...args, "-l=team=none"], files);
}, 240_000);
afterAll(() => sandbox.close());

const membersOf = (page: Page, team: string) =>
  page.locator(".section", { has: page.getByRole("heading", { name: `team=${team}` }) }).getByRole("table");
const rowOf = (page: Page, name: string) =>
  page.getByRole("table").getByRole("link", { name: new RegExp(`/ ?${name}$`) });
const teams = (page: Page) => page.getByRole("table", { name: "By team" });

it("has the totals, the risks, the faults and the teams on the first screen, and draws no chart yet", async () => {
  const page = await open(fleet);
  await textOf(page.locator(".overview .answer")).toMatch(
    /^13 HPAs: 2 at risk, 1 faulty and 2 for which we cannot tell.* The advice saves [\d.]+ cores/,
  );
  expect(await page.locator(".list li").allInnerTexts()).toEqual([
    expect.stringMatching(
      /^default\/capped \(team=shop\): Its pods are overloaded \d+% of the time\. Set maxReplicas 9 → /,
    ),
    expect.stringMatching(/^default\/bursty \(team=shop\): /),
    expect.stringMatching(/^default\/bare \(team=<img src=x>\): .*MissingRequest/),
  ]);
  expect(await isOnFirstScreen(page, teams(page))).toBe(true);
  await textOf(teams(page)).toContain(`team=${TEAM}`);
  expect(await page.locator("canvas, img, section:visible").count()).toBe(0);
});

it("sorts by keyboard, by the numbers and within each team", async () => {
  const page = await open(fleet);
  const search = membersOf(page, "search").getByRole("link");
  await tabTo(page, teams(page).getByRole("button", { name: "At risk" }));
  await page.keyboard.press("Enter");
  expect(await teams(page).getByRole("link").first().innerText()).toBe("team=shop");

  // They request 12, 6 and 6 cores, which as text would sort the other way.
  await tabTo(page, membersOf(page, "search").getByRole("button", { name: "Cores requested" }));
  await page.keyboard.press("Enter");
  expect(await search.first().innerText()).toBe("default/oversized");
  await page.keyboard.press("Enter");
  expect(await search.last().innerText()).toBe("default/oversized");
  await textOf(membersOf(page, "search").locator("[aria-sort=ascending]")).toBe("Cores requested");
});

it("leads by keyboard to an HPA, whose charts alone are drawn, and back to its row", async () => {
  const page = await open(fleet);
  const row = rowOf(page, "capped");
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
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(390);
  const sizes: Record<string, number> = {};
  for (const name of [...Object.keys(FLEET), "spare"]) {
    await rowOf(page, name).tap();
    await textOf(page.locator("h1:visible")).toBe(`default/${name}`);
    expect(await isOnFirstScreen(page, page.locator("h1:visible"))).toBe(true);
    await textOf(page.locator("figure:visible .legend")).toContain("Each point is the peak of");
    sizes[name] = (await page.locator("figure:visible").getAttribute("data-chart"))!.length;
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(390);
    await page.getByRole("link", { name: "All HPAs" }).tap();
  }
  expect(sizes.spare).toBeLessThan(sizes.sound! / 10);

  await rowOf(page, "bare").tap();
  await textOf(page.locator(".answer:visible")).toMatch(/^We cannot tell what to set: it has a fault/);
});

it("leads on a phone from a team to its rows, under the names of their columns", async () => {
  const page = await open(fleet, PHONE);
  await teams(page).getByRole("link", { name: "team=search" }).tap();
  const table = membersOf(page, "search");
  await textOf(table.locator("thead")).toMatch(/^HPA\s+At risk\s+Cores to save/);
  for (const part of [table.locator("thead"), rowOf(page, "oversized")])
    expect(await isOnFirstScreen(page, part)).toBe(true);
});

it("keeps the names of the columns in view far down a long table", async () => {
  const page = await open(large, PHONE);
  await page.getByRole("row").last().scrollIntoViewIfNeeded();
  expect(await isOnFirstScreen(page, page.getByRole("button", { name: "Advice" }))).toBe(true);
});

it("shows a team's faulty HPA and the one without a history, and gives it no zeros for them", async () => {
  const page = await open(fleet, PHONE);
  const cells = (row: Locator) => row.locator("th:visible, td:visible").allInnerTexts();
  const [header, row] = [teams(page).locator("thead tr"), teams(page).getByRole("row", { name: TEAM })];
  expect([await cells(header), await cells(row)]).toEqual([
    ["team", "At risk", "Faulty", "Cannot tell", "Cores to save"],
    [`team=${TEAM}`, "?", "1", "2", "?"],
  ]);
});

it("prints every HPA that needs attention, and the names of the columns on each sheet", async () => {
  const sheets = await sheetsOf(await open(large));
  expect(sheets.join().match(/lost-\d+: It is Failing/g)).toHaveLength(70);
  const withRows = sheets.filter((sheet) => sheet.includes("cannot tell:"));
  expect(withRows.length).toBeGreaterThan(1);
  for (const sheet of withRows) expect(sheet).toMatch(/HPA .*Advice/);
});

it("says that nothing was selected", async () => {
  const page = await open(empty);
  await textOf(page.locator(".answer")).toMatch(/^No HPA was selected/);
  expect(await page.locator("table").count()).toBe(0);
});
