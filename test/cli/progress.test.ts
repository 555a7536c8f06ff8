import { expect, it, vi } from "vitest";
import { progressPrinter } from "../../src/cli/progress.ts";

function printedTo(isTTY: boolean, secondsEach: number) {
  let [text, now] = ["", 0];
  vi.stubGlobal("process", { env: {}, stderr: { isTTY, write: (more: string) => (text += more) } });
  vi.stubGlobal("performance", { now: () => now });
  const print = progressPrinter();
  for (const line of ["1 of 5", "2 of 5", "3 of 5", "4 of 5", ""]) {
    now += 1000 * secondsEach;
    print(line);
  }
  vi.unstubAllGlobals();
  return text;
}

it("keeps to one line of a terminal, and clears it", () => {
  expect(printedTo(true, 1).split("\r\u001b[K")).toEqual(["", "1 of 5", "2 of 5", "3 of 5", "4 of 5", ""]);
});

it("writes a line to a log twice a minute, and none for a short job", () => {
  expect([printedTo(false, 20), printedTo(false, 1)]).toEqual(["2 of 5\n4 of 5\n", ""]);
});
