import type { Labels, Requirement, Selector } from "./objects.ts";

export function matches(selector: Selector, labels: Labels): boolean {
  return selector.every((requirement) => holds(requirement, labels));
}

function holds({ key, operator, values }: Requirement, labels: Labels): boolean {
  // A label may be called "constructor".
  const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
  switch (operator) {
    case "In":
      return value !== undefined && values.includes(value);
    case "NotIn":
      return value === undefined || !values.includes(value);
    case "Exists":
      return value !== undefined;
    case "DoesNotExist":
      return value === undefined;
    case "Gt":
      return integer(value) > integer(values[0]);
    case "Lt":
      return integer(value) < integer(values[0]);
  }
}

function integer(text = ""): number {
  return /^-?\d+$/.test(text) ? Number(text) : NaN;
}

const KEY = String.raw`[\w./-]+`;
const EXISTENCE = new RegExp(String.raw`^(!?)\s*(${KEY})$`);
const COMPARISON = new RegExp(String.raw`^(${KEY})\s*(==|=|!=|>|<)\s*([\w.-]*)$`);
const MEMBERSHIP = new RegExp(String.raw`^(${KEY})\s+(in|notin)\s*\(([\w.,\s-]*)\)$`);
/** Up to the next comma that is not between brackets. */
const TERM = /(?:[^,(]|\([^)]*\)?)*/y;
const NAME = /^[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/;
const DNS_LABEL = /^[a-z0-9]([a-z0-9-]*[a-z0-9])?$/;
const OPERATORS: Readonly<Record<string, Requirement["operator"]>> = {
  "=": "In",
  "==": "In",
  in: "In",
  "!=": "NotIn",
  notin: "NotIn",
  ">": "Gt",
  "<": "Lt",
};

/** Reads the text form, which a `/scale` subresource publishes. */
export function parseSelector(text: string): Selector | "missing" | "malformed" {
  if (text.trim() === "") return "missing";
  const requirements: (Requirement | undefined)[] = [];
  for (let at = 0; at <= text.length; at = TERM.lastIndex + 1) {
    TERM.lastIndex = at;
    requirements.push(parseRequirement(TERM.exec(text)?.[0].trim() ?? ""));
  }
  return requirements.every(isValid) ? requirements : "malformed";
}

export function isLabelKey(key: string): boolean {
  const [name = "", prefix, more] = key.split("/").reverse();
  const isDomain =
    prefix === undefined || (prefix.length <= 253 && prefix.split(".").every((part) => DNS_LABEL.test(part)));
  return NAME.test(name) && isDomain && more === undefined;
}

export function isLabelValue(value: string): boolean {
  return value === "" || NAME.test(value);
}

function isValid(requirement: Requirement | undefined): requirement is Requirement {
  if (!requirement || !isLabelKey(requirement.key)) return false;
  const { operator, values } = requirement;
  const isNumber = operator === "Gt" || operator === "Lt";
  return values.every((value) => (isNumber ? /^\d{1,18}$/.test(value) : isLabelValue(value)));
}

function parseRequirement(text: string): Requirement | undefined {
  const [, negated, bareKey] = EXISTENCE.exec(text) ?? [];
  if (bareKey) return { key: bareKey, operator: negated ? "DoesNotExist" : "Exists", values: [] };
  const [, key, symbol = "", values = ""] = COMPARISON.exec(text) ?? MEMBERSHIP.exec(text) ?? [];
  const operator = OPERATORS[symbol];
  // The API server's parser consumes commas in pairs, and fails if a pair ends the list.
  const lastCommas = values.replace(/\s/g, "").split(/[^,]/).at(-1)?.length ?? 0;
  if (lastCommas > 0 && lastCommas % 2 === 0) return undefined;
  return key && operator ? { key, operator, values: values.split(",").map((value) => value.trim()) } : undefined;
}

/** The text form, as `labelSelector` and `kubectl -l` take it. */
export function formatSelector(selector: Selector): string {
  return selector.map(formatRequirement).join(",");
}

function formatRequirement({ key, operator, values }: Requirement): string {
  switch (operator) {
    case "In":
      return values.length === 1 ? `${key}=${values[0]}` : `${key} in (${values.join(",")})`;
    case "NotIn":
      return values.length === 1 ? `${key}!=${values[0]}` : `${key} notin (${values.join(",")})`;
    case "Exists":
      return key;
    case "DoesNotExist":
      return `!${key}`;
    case "Gt":
      return `${key}>${values[0]}`;
    case "Lt":
      return `${key}<${values[0]}`;
  }
}
