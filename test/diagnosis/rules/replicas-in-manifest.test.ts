import { expect, it } from "vitest";
import { fixOf, MANIFEST, reasonsOf, statusOf } from "../fixtures.ts";

const manifest = (targetSetsReplicas) =>
  statusOf({ ...MANIFEST, written: { apiVersion: "autoscaling/v2", targetSetsReplicas } });

it("is information, warns of the drop to one pod, and has no patch that would cause it", () => {
  expect(manifest(true)).toMatchObject({
    state: "Healthy",
    findings: [{ reason: "ReplicasInManifest", patch: undefined }],
  });
  expect(fixOf(manifest(true))).toContain("drop it to one pod");
});

it("stays quiet where the target leaves the count to the HPA", () => {
  expect(reasonsOf(manifest(false))).toEqual([]);
});
