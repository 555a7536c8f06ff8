// Reports as files, and a real browser to open them in. CHROMIUM names one that is not on the PATH.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { type Browser, type BrowserContextOptions, chromium, type Locator, type Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect } from "vitest";
import { folderWith, hpaHealth } from "../test/cli/program.ts";

export const PHONE = { viewport: { width: 390, height: 844 }, isMobile: true, hasTouch: true };
const OFFLINE = ["gpu", "quic", "background-networking", "component-update", "sync"].map((one) => `--disable-${one}`);

export async function report(args: string[], files: Record<string, string>) {
  const cwd = folderWith(files);
  const { stdout, stderr } = await hpaHealth([...args, "-o=html"], { cwd });
  expect(stdout, stderr).toContain("<!doctype html>");
  writeFileSync(join(cwd, "report.html"), stdout);
  return pathToFileURL(join(cwd, "report.html")).href;
}

/** Gives the function that opens a page. A test fails if its page fetches anything, throws or logs. */
export function useBrowser() {
  let browser: Browser;
  const problems: string[] = [];
  beforeAll(async () => {
    const executablePath =
      process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
    browser = await chromium.launch({ executablePath, args: OFFLINE });
  });
  afterEach(async () => {
    await Promise.all(browser.contexts().map((context) => context.close()));
    expect(problems.splice(0)).toEqual([]);
  });
  afterAll(() => browser?.close());
  return async (url: string, options?: BrowserContextOptions) => {
    const page = await browser.newPage({ offline: true, ...options });
    page.on("request", (request) => request.url() !== url && problems.push(request.url()));
    page.on("pageerror", ({ message }) => problems.push(message));
    page.on("console", (message) => problems.push(message.text()));
    await page.goto(url);
    return page;
  };
}

/** The text on each sheet of the page as it is printed. pdftotext is in Debian's poppler-utils. */
export async function sheetsOf(page: Page) {
  const input = await page.pdf({ format: "A4" });
  return execFileSync("pdftotext", ["-layout", "-", "-"], { input, encoding: "utf8" }).split("\f").slice(0, -1);
}

export const textOf = (locator: Locator) => expect.poll(() => locator.innerText(), { timeout: 20_000 });

/** Presses Tab until that element has the focus. */
export async function tabTo(page: Page, wanted: Locator) {
  await wanted.waitFor();
  for (let presses = 0; presses < 60; presses++) {
    await page.keyboard.press("Tab");
    if (await wanted.evaluate((element) => element.matches(":focus"))) return;
  }
  throw new Error(`Tab never reaches ${String(wanted)}`);
}

export async function isOnFirstScreen(page: Page, locator: Locator) {
  const { y, height } = (await locator.boundingBox())!;
  return y >= 0 && y + height <= page.viewportSize()!.height;
}
