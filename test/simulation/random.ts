import { createHash } from "node:crypto";

/** Random choices that follow from the seed alone. */
export function randomFrom(seed: number | string) {
  let drawn = 0;
  const fraction = () => createHash("md5").update(`${seed}/${drawn++}`).digest().readUInt32BE() / 2 ** 32;
  const between = (low: number, high: number) => low + fraction() * (high - low);
  const integer = (low: number, high: number) => Math.floor(between(low, high + 1));
  const pick = <T>(choices: readonly T[]) => choices[integer(0, choices.length - 1)]!;
  return { between, integer, pick };
}
