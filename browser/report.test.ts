// The report of one HPA.
import type { Locator, Page } from "playwright-core";
import { beforeAll, describe, expect, it } from "vitest";
import { averageValue, container, cpu, deployment, externalMetric, hpa, podsMetric } from "../e2e/harness/manifests.ts";
import { EXAMPLE, manifestsOf, webDeployment } from "../test/tuning/example.ts";
import { csvOf, dailyLoad, DAY, MINUTE } from "../test/tuning/loads.ts";
import { isOnFirstScreen, PHONE, report, sheetsOf, tabTo, textOf, useBrowser } from "./pages.ts";

const open = useBrowser();
let tuned: string;

const ofWeb = (args: string[], ...metrics: object[]) =>
  report([...args, "web", "-f=web.yaml", "--load=cores.csv"], {
    ...EXAMPLE,
    ...(metrics.length > 0 && { "web.yaml": manifestsOf(webDeployment(), hpa({ max: 60, metrics })) }),
  });

beforeAll(async () => {
  tuned = await ofWeb(["tune"]);
});

const WHOLE = /^From 2030-01-14 00:00 to 2030-01-28 00:00, UTC\. Each point is the peak of \dh\./;
const caption = (page: Page) => textOf(page.locator("figure .legend"));
const keys = (page: Page, panel = 0) => textOf(page.locator(".panel p").nth(panel));
const pictures = (page: Page) => page.$$eval("canvas", (all) => all.map((canvas) => canvas.toDataURL()));
const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });

/** Of the first chart's width, near its top. */
const shareInRed = (page: Page) =>
  page
    .locator("canvas")
    .first()
    .evaluate((canvas) => {
      const row: number[] = [...canvas.getContext("2d").getImageData(0, 18, canvas.width, 1).data];
      return (
        row.filter((_, at) => at % 4 === 0 && row.slice(at, at + 3).join() === "251,218,221").length / canvas.width
      );
    });

it.each([{}, PHONE])("leads with what to change and what it saves, and explains its words: %j", async (options) => {
  const page = await open(tuned, options);
  await textOf(page.locator(".answer")).toMatch(
    /^cheaper: To spend less, set cpu target 50% → \d+%\. That saves [\d.]+ cores[^]*calmer[^]*alternatives[^]*samples are 5m apart/,
  );
  expect(await isOnFirstScreen(page, page.locator(".answer"))).toBe(true);
  await textOf(page.locator(".table + .legend")).toMatch(/The ceiling is .* A reversal is /);
  await caption(page).toMatch(WHOLE);
  expect([await page.locator(".alarming").count(), await shareInRed(page)]).toEqual([0, 0]);
});

it("zooms all charts together with a mouse, and back", async () => {
  const page = await open(tuned);
  await caption(page).toMatch(WHOLE);
  const whole = await pictures(page);
  expect(new Set(whole).size).toBe(3);

  await page.locator(".u-over").first().scrollIntoViewIfNeeded();
  const { x, y } = (await page.locator(".u-over").first().boundingBox())!;
  await page.mouse.move(x + 100, y + 50);
  await page.mouse.down();
  await page.mouse.move(x + 200, y + 50, { steps: 4 });
  await page.mouse.up();
  await caption(page).toMatch(/^From 2030-01-15 .* to 2030-01-1[67] .* peak of 10m\./);
  expect((await pictures(page)).filter((picture) => whole.includes(picture))).toEqual([]);
  await button(page, "Reset").click();
  await caption(page).toMatch(WHOLE);
});

it("chooses, zooms, reads and copies by keyboard", async () => {
  const page = await open(tuned, { permissions: ["clipboard-read", "clipboard-write"] });
  await keys(page).toMatch(/^current\s+cheaper\s*$/);
  await tabTo(page, page.getByLabel("cheaper"));
  await page.keyboard.press("ArrowRight");
  await keys(page).toMatch(/^current\s+calmer\s*$/);

  await tabTo(page, button(page, "Zoom in"));
  await page.keyboard.press("Enter");
  await caption(page).toMatch(/^From 2030-01-18 16:0/);
  await tabTo(page, button(page, "Earlier"));
  await page.keyboard.press("Enter");
  await caption(page).toMatch(/^From 2030-01-16 08:0/);
  await tabTo(page, button(page, "Reset"));
  await page.keyboard.press("Space");

  await tabTo(page, page.getByLabel("Charts."));
  for (const key of ["Home", "ArrowRight", "ArrowRight"]) await page.keyboard.press(key);
  await textOf(page.locator(".moment")).toBe("At 2030-01-14 02:00 UTC");
  await keys(page, 1).toMatch(/^current [\d.]+%\s+calmer [\d.]+%$/);

  const copy = page.locator(".code button").first();
  await tabTo(page, copy);
  await page.clock.install();
  await page.clock.pauseAt(Date.now() + 60_000);
  await page.keyboard.press("Enter");
  await textOf(copy).toBe("Copied");
  expect(await page.evaluate("navigator.clipboard.readText()")).toMatch(/^kubectl -n default patch .*'$/);
  await page.clock.runFor(3000);
  await textOf(copy).toBe("Copy");
});

it("on a phone shows the run and the time that were tapped, and a swipe only scrolls", async () => {
  const page = await open(tuned, { ...PHONE, colorScheme: "dark" });
  for (const name of ["calmer", "cheaper", "nothing", "calmer"]) {
    await page.locator("label", { hasText: name }).tap();
    await keys(page).toMatch(new RegExp(`^current\\s*${name.replace("nothing", "")}\\s*$`));
  }
  const chart = page.locator(".u-over").first();
  await chart.tap({ position: { x: (await chart.boundingBox())!.width / 4, y: 40 } });
  await textOf(page.locator(".moment")).toMatch(/^At 2030-01-17 /);
  await keys(page).toMatch(/^current \d+\s+calmer \d+$/);

  const [{ x, y }, before] = [(await chart.boundingBox())!, await page.evaluate<number>("scrollY")];
  const touch = await page.context().newCDPSession(page);
  for (const step of [0, 1, 2, 3, 4]) {
    const touchPoints = [{ x: x + 20 + 20 * step, y: y + 100 - 40 * step }];
    await touch.send("Input.dispatchTouchEvent", { type: step ? "touchMove" : "touchStart", touchPoints });
  }
  await touch.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  await expect.poll(() => page.evaluate("scrollY")).toBeGreaterThan(before);
  await caption(page).toMatch(WHOLE);

  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(390);
  expect(await page.evaluate("getComputedStyle(document.body).backgroundColor")).toBe("rgb(15, 19, 24)");
});

it("zooms by touch around the time that was tapped", async () => {
  const page = await open(tuned, PHONE);
  await caption(page).toMatch(WHOLE);
  const chart = page.locator(".u-over").first();
  await chart.tap({ position: { x: (await chart.boundingBox())!.width / 4, y: 40 } });
  await button(page, "Zoom in").tap();
  await caption(page).toMatch(/^From 2030-01-15 .* to 2030-01-(19|20) /);
});

it("prints the charts and the patches, without the controls", async () => {
  const page = await open(tuned, { colorScheme: "dark" });
  await caption(page).toMatch(WHOLE);
  await page.emulateMedia({ media: "print" });
  const counts = ["button", "input", "canvas", "pre"].map((tag) => page.locator(`${tag}:visible`).count());
  expect(await Promise.all(counts)).toEqual([0, 0, 3, 4]);
  expect(await page.evaluate("getComputedStyle(document.body).backgroundColor")).toBe("rgb(255, 255, 255)");
});

it("headlines a harmful replay, shades and lists its overloads, and puts its patch away", async () => {
  const page = await open(await ofWeb(["replay", "--max=10"]));
  await textOf(page.locator(".alarming p").first()).toMatch(/would do harm: .* for 8\.\dd,/);
  await caption(page).toContain('Red marks the times in which "proposed" is overloaded');
  expect(await shareInRed(page)).toBeGreaterThan(0.5);
  await textOf(page.getByRole("table", { name: "overloads" })).toMatch(
    /2030-01-15 03:\d\d\s+2030-01-15 (19|20):\d\d\s+1[56]h\d+m\s+234%/,
  );

  await page.getByLabel("Charts.").focus();
  for (const key of ["Home", ...Array(3).fill("Shift+ArrowRight"), ...Array(6).fill("ArrowRight")])
    await page.keyboard.press(key);
  await keys(page, 1).toMatch(/proposed 2[1-3]\d%/);

  expect((await sheetsOf(page)).join()).toContain("kubectl -n default patch");
  await expect.poll(() => page.locator("pre:visible").count()).toBe(0);
  await page.getByText("Show the harmful patch anyway").press("Enter");
  expect(await page.locator("pre:visible").count()).toBe(2);
  await page.getByLabel("nothing").check();
  await expect.poll(() => shareInRed(page)).toBe(0);
});

it("lists and marks an overload that is too short to be a risk", async () => {
  const page = await open(await ofWeb(["replay", "--max=22"]));
  await textOf(page.getByRole("table", { name: "overloads" })).toMatch(/2030-01-\d\d \d\d:\d\d\s+\d+m.*10\d%/);
  await caption(page).toContain('Red marks the times in which "proposed" is overloaded');
  expect(await shareInRed(page)).toBeGreaterThan(0);
  expect(await page.locator(".alarming").count()).toBe(0);
});

it("says in the headline, the answer and the chart that the load was multiplied", async () => {
  const page = await open(await ofWeb(["replay", "--factor=4"]));
  await textOf(page.locator("h1")).toBe("Replay of default/web, with its load multiplied by 4");
  await textOf(page.locator(".answer")).toMatch(/^It would be at risk: with today's settings and 4 × the load, /);
  await textOf(page.locator(".panel h3").last()).toBe("Load: cores, multiplied by 4");
});

describe("with one spike in the load", () => {
  const SPIKE_AT = 3 * DAY + 175 * MINUTE;
  const usual = dailyLoad(14);
  let url: string;
  beforeAll(async () => {
    const csv = csvOf((ms) => (ms === SPIKE_AT ? 400 : usual(ms)), 14 * DAY);
    url = await report(["replay", "web", "-f=web.yaml", "--load=cores.csv"], { ...EXAMPLE, "cores.csv": csv });
  });

  /** The share of a chart's width in which its line comes into the upper half. */
  const shareInUpperHalf = (canvas: Locator) =>
    canvas.evaluate((element: any) => {
      const [left, width, top, height] = [60, element.width - 100, 22, 58];
      const { data } = element.getContext("2d").getImageData(left, top, width, height);
      // The grid is light, and the lines are dark.
      const isLine = (x: number, y: number) => data[4 * (y * width + x)] < 120 && data[4 * (y * width + x) + 3] > 128;
      const columns = Array.from({ length: width }, (_, x) => Array.from({ length: height }, (_, y) => isLine(x, y)));
      return columns.filter((column) => column.includes(true)).length / width;
    });

  it("keeps the rest readable, and says how high the spike is", async () => {
    const page = await open(url);
    await textOf(page.locator(".spike").nth(1)).toMatch(/^A spike goes off the top .* 1000% or more/);
    await textOf(page.locator(".spike").last()).toBe("A spike goes off the top of this chart. Its peak is 400.");
    expect(await shareInUpperHalf(page.locator("canvas").last())).toBeGreaterThan(0.15);
  });

  it.each([{}, PHONE])("keeps the marked spike in view however far it zooms: %j", async (options) => {
    const page = await open(url, options);
    await caption(page).toMatch(WHOLE);
    const chart = page.locator(".u-over").last();
    await chart.scrollIntoViewIfNeeded();
    const position = { x: ((await chart.boundingBox())!.width * SPIKE_AT) / (14 * DAY) - 1, y: 40 };
    await ("hasTouch" in options ? chart.tap({ position }) : chart.click({ position }));
    await keys(page, 2).toBe("load 400");
    // A mouse crosses the charts on its way to the button.
    await page
      .locator(".u-over")
      .first()
      .hover({ position: { x: 250, y: 40 } });
    for (let presses = 0; presses < 6; presses++) {
      await button(page, "Zoom in").click();
      await keys(page, 2).toBe("load 400");
    }
    await caption(page).toMatch(/^From 2030-01-17 02:\d\d to 2030-01-17 03:\d\d/);
  });
});

it("claims held-out days only for an option that was chosen without them", async () => {
  const files = { ...EXAMPLE, "web.yaml": manifestsOf(webDeployment(), hpa({ min: 50, max: 60, metrics: [cpu(50)] })) };
  const page = await open(await report(["tune", "web", "-f=web.yaml", "--load=cores.csv"], files));
  await page.getByLabel("nothing").check();
  await caption(page).toContain("held out");
  await page.getByLabel("rightsized").check();
  await caption(page).not.toContain("held out");
});

it("says where the axis ends below the worst overload", async () => {
  const page = await open(await ofWeb(["replay", "--min=1", "--max=2"]));
  await textOf(page.locator(".spike").nth(1)).toBe(
    "At the top of this chart the load is 1000% or more, or no pod is Ready.",
  );
});

it("draws a queue's wait and backlog, and no load that the history lacks", async () => {
  const flags = ["--service-time=1s", "--max-wait=2m", "--max=6"];
  const page = await open(await ofWeb(["replay", ...flags], externalMetric("backlog", averageValue("5")), cpu(80)));
  await caption(page).toContain('"proposed" is overloaded');
  expect(await page.locator(".panel h3").allInnerTexts()).toEqual([
    "Replicas",
    "Wait of a message, in seconds",
    "Backlog, in messages",
    "Load: messages that arrive each second",
  ]);
});

it("names a queue's own field, with its unit", async () => {
  const scaledObject = {
    apiVersion: "keda.sh/v1alpha1",
    kind: "ScaledObject",
    metadata: { name: "web" },
    spec: {
      scaleTargetRef: { name: "web" },
      triggers: [{ type: "aws-sqs-queue", metadata: { queueURL: "jobs", awsRegion: "eu-west-1" } }],
    },
  };
  const files = { ...EXAMPLE, "web.yaml": manifestsOf(webDeployment(), scaledObject) };
  const flags = ["--service-time=1s", "--max-wait=2m", "--target=40", "--min=2"];
  const page = await open(await report(["replay", "web", "-f=web.yaml", "--load=cores.csv", ...flags], files));
  await textOf(page.locator(".answer")).toContain("queueLength 5 → 40 messages per pod; minReplicaCount 0 → 2");
  await textOf(page.locator("main")).not.toContain("s0-aws-sqs-queue");
});

it.each([
  [["check"], /Degraded default\/bare: MissingRequest[^]*Fix: Add resources/],
  [["headroom", "--factor=40"], /default\/web\s+NO[^]*kubectl -n default patch /],
])("shows %j on a phone, with its table and what to change", async (args, expected) => {
  const bare = deployment({ name: "bare", containers: [container("app", { memory: "1Gi" })] });
  const objects = [webDeployment(), hpa({ max: 60 }), bare, hpa({ name: "bare", target: { name: "bare" } })];
  const page = await open(await report([...args, "-f=web.yaml"], { "web.yaml": manifestsOf(...objects) }), PHONE);
  await textOf(page.locator("h1")).toContain("2 HPAs");
  await textOf(page.getByRole("table")).toContain("default/bare");
  await textOf(page.locator("main")).toMatch(expected);
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(390);
});

it("shows a name as text", async () => {
  const name = `"><img src=x onerror="document.title='lost'">`;
  const page = await open(await ofWeb(["replay", "--target=2"], podsMetric(name, averageValue("1"))));
  await textOf(page.locator(".panel h3").last()).toBe(`Load: ${name}`);
  expect(await page.locator("img").count()).toBe(0);
});
