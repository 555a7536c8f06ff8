// The HTML report in a real browser. CHROMIUM names one that is not on the PATH.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { type Browser, type BrowserContextOptions, chromium } from "playwright-core";
import { afterAll, beforeAll, expect, it } from "vitest";
import { averageValue, hpa, podsMetric } from "../e2e/harness/manifests.ts";
import { folderWith, hpaHealth } from "../test/cli/program.ts";
import { EXAMPLE, manifestsOf, webDeployment } from "../test/tuning/example.ts";

let browser: Browser;
let tuned: string;

async function report(args: string[], files = {}) {
  const cwd = folderWith({ ...EXAMPLE, ...files });
  const { stdout } = await hpaHealth([...args, "web", "-f=web.yaml", "--load=cores.csv", "-o=html"], { cwd });
  writeFileSync(join(cwd, "report.html"), stdout);
  return pathToFileURL(join(cwd, "report.html")).href;
}

beforeAll(async () => {
  const executablePath =
    process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  const args = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
  ];
  [browser, tuned] = await Promise.all([chromium.launch({ executablePath, args }), report(["tune"])]);
});
afterAll(() => browser?.close());

async function open(url: string, options?: BrowserContextOptions) {
  const page = await browser.newPage({ offline: true, ...options });
  const problems: string[] = [];
  page.on("request", (request) => request.url() !== url && problems.push(request.url()));
  page.on("pageerror", ({ message }) => problems.push(message));
  page.on("console", (message) => problems.push(message.text()));
  await page.goto(url);
  return { page, problems };
}

it("draws three charts offline, which zoom together and back", async () => {
  const { page, problems } = await open(tuned);
  const pictures = () => page.$$eval("canvas", (all) => all.map((canvas) => canvas.toDataURL()));
  await expect.poll(() => page.locator("figure").getAttribute("data-zoomed")).toBe("false");
  const whole = await pictures();
  expect(new Set(whole).size).toBe(3);

  await page.locator(".u-over").first().scrollIntoViewIfNeeded();
  const { x, y } = (await page.locator(".u-over").first().boundingBox())!;
  await page.mouse.move(x + 100, y + 50);
  await page.mouse.down();
  await page.mouse.move(x + 200, y + 50, { steps: 4 });
  await page.mouse.up();
  await expect.poll(async () => (await pictures()).filter((picture) => whole.includes(picture))).toEqual([]);
  await page.getByText("Show all").click();
  await expect.poll(() => page.locator("figure").getAttribute("data-zoomed")).toBe("false");
  expect(problems).toEqual([]);
});

it("copies a patch", async () => {
  const { page } = await open(tuned, { permissions: ["clipboard-read", "clipboard-write"] });
  await page.getByText("Copy").first().click();
  await page.getByText("Copied").waitFor();
  expect(await page.evaluate("navigator.clipboard.readText()")).toMatch(/^kubectl -n default patch .*'$/);
});

it("fits a phone, and turns dark", async () => {
  const { page } = await open(tuned, { viewport: { width: 360, height: 740 }, isMobile: true, colorScheme: "dark" });
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(360);
  expect(await page.evaluate("getComputedStyle(document.body).backgroundColor")).toBe("rgb(15, 19, 24)");
});

it("shows a name as text", async () => {
  const name = `"><img src=x onerror="document.title='lost'">`;
  const files = { "web.yaml": manifestsOf(webDeployment(), hpa({ metrics: [podsMetric(name, averageValue("1"))] })) };
  const { page, problems } = await open(await report(["replay", "--target=2"], files));
  expect(await page.locator(".u-title").first().textContent()).toBe(`Load: ${name}`);
  expect([await page.locator("img").count(), problems]).toEqual([0, []]);
});
