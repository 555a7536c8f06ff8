import { expect, it } from "vitest";
import { reasonsOf, statusOf } from "../fixtures.ts";

const mounting = (accessModes, options = {}) =>
  statusOf({ ...options, companions: [{ kind: "PersistentVolumeClaim", name: "data", accessModes }] });

it.each([
  ["ReadWriteOnce", "one node"],
  ["ReadWriteOncePod", "one pod"],
])("finds %s", (mode, words) => {
  expect(mounting([mode]).findings).toMatchObject([
    { reason: "SingleNodeVolume", message: expect.stringContaining(words) },
  ]);
});

it("passes over a volume that many can mount, and an HPA that stays at one pod", () => {
  expect(reasonsOf(mounting(["ReadWriteOnce", "ReadOnlyMany"]))).toEqual([]);
  expect(reasonsOf(mounting(["ReadWriteOnce"], { asked: 1, hpa: { min: 1, max: 1 } }))).toEqual([]);
});
