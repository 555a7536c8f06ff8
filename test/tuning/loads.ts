// Generated loads, in cores.
import { randomFrom } from "../simulation/random.ts";

export const MINUTE = 60_000;
export const DAY = 1440 * MINUTE;
const START = Date.parse("2030-01-14T00:00:00Z");

/** A daily cycle about 6 cores with quieter weekends, and noise that changes every five minutes. */
export function dailyLoad(days: number, seed: number | string = 1, noise = 0.15) {
  const { between } = randomFrom(seed);
  const factors = Array.from({ length: days * 288 + 2 }, () => between(1 - noise, 1 + noise));
  return (elapsedMs: number) => {
    const [day, slot] = [elapsedMs / DAY, elapsedMs / (5 * MINUTE)];
    const [from = 1, to = 1] = factors.slice(Math.floor(slot), Math.floor(slot) + 2);
    const weekly = 1 + 0.15 * Math.sin((2 * Math.PI * day) / 7);
    return (6 - 3 * Math.cos(2 * Math.PI * day)) * weekly * (from + (to - from) * (slot % 1));
  };
}

export function csvOf(load: (elapsedMs: number) => number, spanMs: number, stepMs = 5 * MINUTE, start = START) {
  const rows = Array.from(
    { length: spanMs / stepMs + 1 },
    (_, n) => `${new Date(start + n * stepMs).toISOString()},${load(n * stepMs).toFixed(3)}`,
  );
  return `time,load\n${rows.join("\n")}\n`;
}
