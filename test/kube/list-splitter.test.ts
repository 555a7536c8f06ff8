import fc from "fast-check";
import { expect, it } from "vitest";
import { ListSplitter } from "../../src/kube/list-splitter.ts";

function split(json: string, chunkSize: number, unread: string[] = []) {
  const items: unknown[] = [];
  const splitter = new ListSplitter((item) => items.push(JSON.parse(item)), unread);
  const bytes = Buffer.from(json);
  for (let at = 0; at < bytes.length; at += chunkSize) splitter.write(bytes.subarray(at, at + chunkSize));
  return { items, envelope: JSON.parse(splitter.end()) };
}

it("gives what JSON.parse gives, wherever the chunks end", () => {
  const text = fc.string({ unit: fc.constantFrom('"', "\\", "{", "}", "[", "]", ",", "a", "é", "😀", "\n") });
  const object = fc.object({ key: text, values: [text, fc.integer(), fc.constant(null)], maxDepth: 3, maxKeys: 3 });
  const chunkSize = fc.oneof(fc.integer({ min: 1, max: 4 }), fc.integer({ min: 1, max: 500 }));
  const property = fc.property(fc.array(object), object, chunkSize, fc.nat(2), (items, metadata, size, indent) => {
    const json = JSON.stringify({ before: metadata, items, metadata }, undefined, indent);
    const whole = JSON.parse(json);
    expect(split(json, size)).toEqual({ items: whole.items, envelope: { ...whole, items: [] } });
  });
  fc.assert(property, { seed: 1, numRuns: Number(process.env.PARSER_CASES ?? 500) });
});

it("takes a list whose items are null", () => {
  expect(split('{"items":null}', 3)).toEqual({ items: [], envelope: { items: null } });
});

it("does not make a list that was cut off look whole", () => {
  expect(() => split('{"metadata":{},"items":[{"a":1},', 7)).toThrow(SyntaxError);
});

it("empties the arrays that will not be read, and nothing else, wherever the chunks end", () => {
  const item = (env: unknown[]) => ({ a: [{ env, keep: [[1], '"env":['] }], b: { env: "text" } });
  const json = JSON.stringify({ items: [item([{ value: "]}", more: [[{}]] }]), {}] });
  const whole = JSON.parse(json).items;
  expect(split(json, json.length, ["env"]).items).toEqual([item([]), {}]);
  for (let size = 1; size < json.length; size++) {
    expect([whole, [item([]), {}]]).toContainEqual(split(json, size, ["env"]).items);
  }
});

it("leaves alone every array whose key only looks like an unread one", () => {
  const key = fc
    .string({ unit: fc.constantFrom('"', "\\", "env", ":", "a"), maxLength: 4 })
    .filter((text) => text !== "env");
  const property = fc.property(
    fc.dictionary(key, fc.array(fc.nat())),
    fc.integer({ min: 1, max: 200 }),
    (item, size) => {
      expect(split(JSON.stringify({ items: [item] }), size, ["env"]).items).toEqual([item]);
    },
  );
  fc.assert(property, {
    seed: 1,
    numRuns: Number(process.env.PARSER_CASES ?? 500),
    examples: [[{ 'a"env': [1] }, 200]],
  });
});
