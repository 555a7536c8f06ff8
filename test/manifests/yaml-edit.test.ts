import { diffLines } from "diff";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { Document, isCollection, isScalar, parse, visit } from "yaml";
import { merged } from "../../src/common/merge-patch.ts";
import { documentsOf, edited } from "../../src/manifests/edit/edited.ts";
import { differences } from "../../src/changes/fields.ts";

function patched(text: string, patch: object) {
  const source = { file: "f.yaml", text };
  const [data = {}] = documentsOf(source);
  return edited(source, [0], differences(data, merged(data, patch)));
}

describe("an edit", () => {
  it.each<[string, string, object, string]>([
    ["keeps a comment and its spacing", "a:   1   # why\n", { a: 20 }, "a:   20   # why\n"],
    ["keeps quotes", `a: '1'\nb: "1"\nc: 1m\n`, { a: "2", b: "2", c: "2m" }, `a: '2'\nb: "2"\nc: 2m\n`],
    ["quotes what Kubernetes would not read as text", "a: x\nb: x\n", { a: "on", b: "8" }, 'a: "on"\nb: "8"\n'],
    ["fills an empty value", "a: # later\nb:\n", { a: 1, b: 2 }, "a: 1 # later\nb: 2\n"],
    ["adds no final line break", "a:\n  b: 1", { a: { c: 2 } }, "a:\n  b: 1\n  c: 2"],
    ["follows a wide indentation", "a:\n    b: 1\n", { c: { d: 1 } }, "a:\n    b: 1\nc:\n    d: 1\n"],
    ["follows dashes at the margin", "a:\n- 1\n", { b: [{ c: 1, d: 2 }] }, "a:\n- 1\nb:\n- c: 1\n  d: 2\n"],
    ["keeps CRLF", "a: 1 # c\r\n\r\n# end\r\n", { b: { c: 1 } }, "a: 1 # c\r\nb:\r\n  c: 1\r\n\r\n# end\r\n"],
    ["adds to a flow map", "a: { b: 1 } # c\n", { a: { c: { d: "x y" } } }, 'a: { b: 1, c: { d: "x y" } } # c\n'],
    ["opens an empty map", "a: {} # c\n  # b: 0\n", { a: { b: 1 } }, "a: # c\n  b: 1\n  # b: 0\n"],
    ["adds below a comment in a flow map", "{\n  a: 1 # c\n}\n", { b: 2 }, "{\n  a: 1, # c\n  b: 2\n}\n"],
    ["goes past a block of text", "a: |\n  x\n\n# c\n", { b: 1 }, "a: |\n  x\nb: 1\n\n# c\n"],
    ["changes the last of a repeated key", "a: 1\na: 2\n", { a: 3 }, "a: 1\na: 3\n"],
    ["removes a line", "a: 1\nb: 2 # c\n# d\ne: 3\n", { b: null }, "a: 1\n# d\ne: 3\n"],
    ["removes the only key", "a:\n  b: 1\nc: 1\n", { a: { b: null } }, "a: {}\nc: 1\n"],
    ["removes the key beside a dash", "a:\n- b: 1\n  c: 2\n", { a: [{ c: 2 }] }, "a:\n- c: 2\n"],
    ["removes an item by what it is", "a:\n- type: x\n- type: z # c\n", { a: [{ type: "z" }] }, "a:\n- type: z # c\n"],
    ["starts a file that has only comments", "# c", { a: { b: 1 } }, "# c\na:\n  b: 1\n"],
    ["keeps JSON on one line", '{"a":{"b":1}}', { a: { c: { d: "x" } } }, '{"a":{"b":1,"c":{"d":"x"}}}'],
    ["indents JSON", '{\n\t"a": 1\n}\n', { b: { c: "x" } }, '{\n\t"a": 1,\n\t"b": {\n\t\t"c": "x"\n\t}\n}\n'],
    ["bears a lax line further on", "a: 1\nb: [\n1\n]\n", { a: 2 }, "a: 2\nb: [\n1\n]\n"],
    ["passes an anchor that nothing uses", "a: &x 1\n", { a: 2 }, "a: &x 2\n"],
    [
      "adds beside a merge key",
      "a: &x {b: 1}\nc:\n  <<: *x\n",
      { c: { d: 1 } },
      "a: &x {b: 1}\nc:\n  <<: *x\n  d: 1\n",
    ],
  ])("%s", (_, text, patch, expected) => {
    expect(patched(text, patch)).toBe(expected);
  });

  it.each<[string, object, string]>([
    ["a: &x 1\nb: *x\n", { b: 2 }, "In f.yaml, b is the alias *x"],
    ["a: &x {c: 1}\nb: *x\n", { a: { c: 2 } }, "a has the anchor &x"],
    ["a: &x {c: 1}\nb:\n  <<: *x\n", { b: { c: 2 } }, "b.c comes from an alias, through a merge key"],
    ["a:\n  b: [\n  1\n  ]\n  c: 1\n", { a: { c: 2 } }, "the YAML is not strict: Flow sequence"],
    ["a: !!str 1\n", { a: 2 }, "a cannot be edited without changing more"],
  ])("of %j is refused", (text, patch, why) => {
    expect(() => patched(text, patch)).toThrow(why);
  });

  it("counts documents as the reader does, past empty ones", () => {
    const text = "---\n# none\n---\na: 1\n---\n---\na: 1\n...\n";
    expect(edited({ file: "f.yaml", text }, [1], [{ path: ["a"], to: 2 }])).toBe(text.replace("1\n...", "2\n..."));
  });
});

describe("on generated YAML", () => {
  const key = fc.constantFrom("a", "b", "c", "on", "x.io/y", "two words");
  const scalar = fc.oneof(
    fc.nat(99),
    fc.boolean(),
    fc.constantFrom("100m", "8", "no", "", "a: b", "# c", "it's", "é", "x, y]", "two\nlines"),
  );
  const mapOf = (value: fc.Arbitrary<unknown>) => fc.dictionary(key, value, { maxKeys: 4, noNullPrototype: true });
  const valueOf = (depth: number): fc.Arbitrary<unknown> =>
    depth === 0 ? scalar : fc.oneof(scalar, mapOf(valueOf(depth - 1)), fc.array(valueOf(depth - 1), { maxLength: 3 }));
  const patchOf = (depth: number): fc.Arbitrary<object> =>
    mapOf(fc.oneof(fc.constant(null), valueOf(2), ...(depth > 0 ? [patchOf(depth - 1)] : [])));

  const manner = fc.record({
    isJson: fc.integer({ min: 0, max: 4 }).map((one) => one === 0),
    indent: fc.constantFrom(2, 3, 4),
    indentSeq: fc.boolean(),
    lineWidth: fc.constantFrom(0, 30),
    newline: fc.constantFrom("\n", "\r\n"),
    dice: fc.infiniteStream(fc.nat(5)),
  });

  function written(data: object, { isJson, newline, dice, ...options }) {
    if (isJson) return JSON.stringify(data, null, options.lineWidth && options.indent).replaceAll("\n", newline);
    const document = new Document(data, { compat: "yaml-1.1", aliasDuplicateObjects: false });
    visit(document, {
      Node(position, node) {
        const roll = dice.next().value;
        if (isCollection(node) && roll === 0) node.flow = true;
        if (!isScalar(node) || position === "key") return;
        if (roll === 1) node.comment = " a remark";
        if (roll === 2 && typeof node.value === "string") node.type = "QUOTE_SINGLE";
      },
    });
    return `# head\n${document.toString(options)}# foot\n`.replaceAll("\n", newline);
  }

  const settings = { seed: Number(process.env.EDIT_SEED ?? 1), numRuns: Number(process.env.EDIT_RUNS ?? 400) };

  it("gives the data that the patch gives, with the same line breaks, and JSON stays JSON", () => {
    const property = fc.property(mapOf(valueOf(3)), patchOf(2), manner, (data, patch, how) => {
      const text = written(data, how);
      const result = patched(text, patch);
      expect(how.isJson ? JSON.parse(result) : parse(result)).toEqual(merged(data, patch));
      expect(result).not.toMatch(text.includes("\r\n") ? /[^\r]\n/ : /\r/);
      expect(result).toMatch(how.isJson ? /^\{[^]*\}$/ : /^# head\r?\n[^]*# foot\r?\n$/);
    });
    fc.assert(property, settings);
  });

  it("changes the characters of one number, and no others", () => {
    const property = fc.property(mapOf(valueOf(3)), mapOf(valueOf(2)), manner, (outer, inner, how) => {
      const text = written({ ...outer, b: { ...inner, c: 12345 } }, how);
      expect(patched(text, { b: { c: 7 } })).toBe(text.replace("12345", "7"));
    });
    fc.assert(property, settings);
  });

  it("only adds lines for a new key of a block", () => {
    const property = fc.property(mapOf(valueOf(3)), valueOf(2), manner, (data, value, how) => {
      const text = written({ first: 1, ...data }, { ...how, isJson: false });
      fc.pre(!/^# head\s+\{/.test(text));
      expect(diffLines(text, patched(text, { added: value })).filter(({ removed }) => removed)).toEqual([]);
    });
    fc.assert(property, settings);
  });
});
