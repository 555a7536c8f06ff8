import type { KubeObject } from "../harness/api.ts";

type Text = string | RegExp;

export interface Expectation {
  state: "Healthy" | "Pending" | "Inactive" | "Degraded" | "Failing" | "Unknown";
  reason?: string;
  /** In the message or in the root cause's evidence. */
  names?: Text[];
  /** Not in the message. */
  omits?: Text[];
  fixNames?: Text[];
  fixOmits?: Text[];
  /** Whether the root cause has a patch. */
  patched?: boolean;
  /** An explicit `undefined` means that the number must be absent. */
  replicas?: { ready?: number; asked?: number; needed?: number };
  /** By type, as `True` or as `False/Reason`. */
  conditions?: Record<string, string>;
  /** The severities of findings that must be there, by reason. */
  findings?: Record<string, string>;
}

export const contains = (text: string, part: Text) =>
  typeof part === "string" ? text.includes(part) : part.test(text);
export const isAlarm = ({ state }: KubeObject) => state === "Degraded" || state === "Failing";

/** How an HpaHealth's status differs from what is expected. */
export function mismatches(status: KubeObject, expected: Expectation): string[] {
  const finding = (reason: string) => status.findings?.find((found: KubeObject) => found.reason === reason);
  const { fix = "", evidence = [], patch } = finding(status.reason) ?? {};
  const differs = (what: string, actual: unknown, wanted: unknown) =>
    actual === wanted ? [] : [`${what} is ${String(actual)}, not ${String(wanted)}`];
  const wording = (what: string, text: string, wanted: Text[] = [], present = true) =>
    wanted
      .filter((part) => contains(text, part) !== present)
      .map((part) => `${what} ${present ? "lacks" : "has"} ${String(part)}`);

  return [
    ...differs("state", status.state, expected.state),
    ...differs("reason", status.reason, expected.reason ?? status.reason),
    ...wording("message", [status.message, ...evidence].join("\n"), expected.names),
    ...wording("message", status.message, expected.omits, false),
    ...differs("having a patch", Boolean(patch), expected.patched ?? Boolean(patch)),
    ...wording("fix", fix, expected.fixNames),
    ...wording("fix", fix, expected.fixOmits, false),
    ...Object.entries(expected.replicas ?? {}).flatMap(([key, count]) => differs(key, status.replicas[key], count)),
    ...Object.entries(expected.findings ?? {}).flatMap(([reason, severity]) =>
      differs(reason, finding(reason)?.severity, severity),
    ),
    ...Object.entries(expected.conditions ?? {}).flatMap(([type, wanted]) => {
      const condition = status.conditions.find((found: KubeObject) => found.type === type);
      const actual = wanted.includes("/") ? `${condition?.status}/${condition?.reason}` : condition?.status;
      return differs(type, actual, wanted);
    }),
  ];
}
