import { expect, it } from "vitest";
import { ServerClock } from "../../src/kube/server-clock.ts";

function offsetAfter(skewMs: number) {
  const clock = new ServerClock();
  for (let at = 1e12; at < 1e12 + 30_000; at += 730)
    clock.observe(new Date(at + 10 + skewMs).toUTCString(), at, at + 20);
  return clock.now() - Date.now();
}

it.each([0, 1000, -300_000, 61_500])("finds a skew of %i ms from headers in whole seconds", (skewMs) => {
  expect(Math.abs(offsetAfter(skewMs) - skewMs)).toBeLessThan(100);
});
