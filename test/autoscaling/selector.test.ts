import { expect, it } from "vitest";
import fc from "fast-check";
import { formatSelector, matches, parseSelector } from "../../src/autoscaling/selector.ts";

const LABELS = { app: "web", "example.com/tier": "front", shard: "7", blank: "" };

it.each([
  ["app=web", true],
  ["app == web", true],
  ["app=api", false],
  ["app!=api", true],
  ["other!=x", true],
  ["blank=", true],
  ["app in (api, web),example.com/tier", true],
  ["app notin (api,web)", false],
  ["other notin (x)", true],
  ["!other", true],
  ["!app", false],
  ["constructor", false],
  ["shard>6,shard<8", true],
  ["app>1", false],
  ["blank<1", false],
])("%s matches: %s", (text, expected) => {
  expect(matches(parseSelector(text), LABELS)).toBe(expected);
});

it.each(["app=web,", "app in web", "map[app:web]", "app=a b", "app in (a,,)"])("calls %j malformed", (text) => {
  expect(parseSelector(text)).toBe("malformed");
});

it("calls an empty selector missing", () => {
  expect(parseSelector(" ")).toBe("missing");
});

it("prints what it can read back", () => {
  const word = fc.stringMatching(/^[a-z]([a-z0-9.-]{0,4}[a-z0-9])?$/);
  const requirement = fc.oneof(
    fc.record({
      key: word,
      operator: fc.constantFrom("In", "NotIn"),
      values: fc.array(word, { minLength: 1, maxLength: 3 }),
    }),
    fc.record({ key: word, operator: fc.constantFrom("Exists", "DoesNotExist"), values: fc.constant([]) }),
  );
  fc.assert(
    fc.property(fc.array(requirement, { minLength: 1, maxLength: 4 }), (selector) => {
      expect(parseSelector(formatSelector(selector))).toEqual(selector);
    }),
    { seed: 2 },
  );
});
