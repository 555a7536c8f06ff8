// Our parsers against the API server's, on seeded random text. PARSER_CASES=20000 makes a long run of it.
import fc from "fast-check";
import { afterAll, beforeAll, expect, it } from "vitest";
import { matches, parseSelector } from "../src/autoscaling/selector.ts";
import { parseMilli } from "../src/common/quantity.ts";
import { ApiError, pathOf } from "./harness/api.ts";
import { type Cluster, startCluster } from "./harness/cluster.ts";
import { namespace } from "./harness/manifests.ts";

const RUNS = { seed: 1, numRuns: Number(process.env.PARSER_CASES ?? 400) };
const LABELS = [{}, { a: "b" }, { a: "", b: "7" }, { a: "7", "x.io/a": "b", in: "a" }, { b: "a.b" }];

let cluster: Cluster;
beforeAll(async () => {
  cluster = await startCluster({ controllers: false, install: false, metricsApis: [] });
  await cluster.api.create(namespace("labels"));
  for (const [index, labels] of LABELS.entries()) {
    await cluster.api.create({
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { namespace: "labels", name: `n${index}`, labels },
    });
  }
});
afterAll(() => cluster?.stop());

const textOf = (...pieces: string[]) =>
  fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 7 }).map((all) => all.join(""));
const refused = (error: unknown) => {
  if (!(error instanceof ApiError) || ![400, 422].includes(error.code)) throw error;
  return undefined;
};

it("selects what the server selects, and refuses what it refuses", async () => {
  const word = fc.constantFrom("a", "b", "7", "x.io/a", "a.b", "", "-a", "A/b");
  const term = fc.oneof(
    fc.tuple(word, fc.constantFrom("=", "==", "!=", " = ", ">", "<"), word),
    fc.tuple(fc.constantFrom("", "!", "! "), word),
    fc.tuple(
      word,
      fc.constantFrom(" in (", " notin("),
      fc.array(word, { maxLength: 3 }).map((all) => all.join(", ")),
      fc.constant(")"),
    ),
  );
  const wellFormed = fc
    .array(term, { minLength: 1, maxLength: 3 })
    .map((terms) => terms.map((parts) => parts.join("")).join(","));
  const selectors = fc.oneof(wellFormed, textOf("a", "b", "7", "=", "!", ",", " ", "(", ")", " in (", "/", ".", ">"));
  const property = fc.asyncProperty(selectors, async (text) => {
    const listed = await cluster.api
      .list(`${pathOf("ConfigMap", "labels")}?labelSelector=${encodeURIComponent(text)}`)
      .catch(refused);
    const parsed = parseSelector(text);
    const selector = parsed === "missing" ? [] : parsed;
    const ours =
      selector === "malformed"
        ? undefined
        : LABELS.flatMap((labels, index) => (matches(selector, labels) ? `n${index}` : []));
    expect(ours).toEqual(listed?.map(({ metadata }) => metadata.name));
  });
  await fc.assert(property, RUNS);
});

it("reads a quantity as the server's own form of it, and refuses what it refuses", async () => {
  const number = fc.stringMatching(/^\+?\d{1,12}(\.\d{0,6})?$/);
  const suffix = fc.constantFrom(
    "",
    "n",
    "u",
    "m",
    "k",
    "M",
    "G",
    "Ki",
    "Mi",
    "Gi",
    "e3",
    "E-2",
    "K",
    "mi",
    "i",
    "e",
    " m",
  );
  const property = fc.asyncProperty(fc.tuple(number, suffix), async (parts) => {
    const text = parts.join("");
    const body = { metadata: { name: "q" }, spec: { hard: { cpu: text } } };
    const stored = await cluster.api
      .send("POST", `${pathOf("ResourceQuota", "labels")}?dryRun=All`, body)
      .catch(refused);
    expect(parseMilli(text)).toBe(stored && parseMilli(stored.spec.hard.cpu));
  });
  await fc.assert(property, RUNS);
});
