// The settings that constrain advice. Most are both a flag and an annotation, and are written the same way in either.
import { parseDuration, parseExactDuration } from "../common/duration.ts";
import { plainText } from "../common/plain-text.ts";
import { parseMilli } from "../common/quantity.ts";

export const TUNABLE_FIELDS = ["min", "max", "target", "behavior", "request"] as const;
export type TunableField = (typeof TUNABLE_FIELDS)[number];

export interface AdviceSettings {
  /** Each as VALUE or METRIC=VALUE, since its unit depends on the metric. */
  readonly ceilings?: readonly string[];
  readonly minFloor?: number;
  readonly maxCap?: number;
  /** The fields that advice may change. */
  readonly only?: readonly TunableField[];
  readonly startupMs?: number;
  /** The names of the Object and External metrics that are a rate of arriving work, and not a backlog. */
  readonly rates?: readonly string[];
  readonly serviceMs?: number;
  readonly maxWaitMs?: number;
  readonly partitions?: number;
}

export interface DeclaredSettings extends AdviceSettings {
  /** What is wrong with the first annotation that cannot be read. An HPA with one gets no advice. */
  readonly unreadable?: string;
}

export interface Annotated {
  /** Those of its annotations that are in `ADVICE_SETTINGS`, as written. Absent where it has none. */
  readonly adviceAnnotations?: Readonly<Record<string, string>>;
}

export interface Setting<Value> {
  readonly annotation: string;
  /** Returns undefined if the text is not a valid value. */
  readonly parse: (text: string) => Value | undefined;
  readonly expected: string;
}

export const ADVICE_SETTINGS: {
  readonly [Name in keyof AdviceSettings]-?: Setting<NonNullable<AdviceSettings[Name]>>;
} = {
  ceilings: {
    annotation: "hpahealth.dev/ceiling",
    parse: (text) => parseList(text, (one) => (isAmount(one) ? one : undefined)),
    expected: "a percentage or a quantity above zero, such as 70, 500m or cpu=70",
  },
  minFloor: { annotation: "hpahealth.dev/min-floor", parse: parseWhole, expected: "a whole number from 0 up" },
  maxCap: { annotation: "hpahealth.dev/max-cap", parse: aboveZero(parseWhole), expected: "a whole number from 1 up" },
  only: {
    annotation: "hpahealth.dev/tune-only",
    parse: (text) => (text === "none" ? [] : parseList(text, (one) => TUNABLE_FIELDS.find((field) => field === one))),
    expected: `some of ${TUNABLE_FIELDS.join(",")}, or none`,
  },
  startupMs: {
    annotation: "hpahealth.dev/startup",
    parse: parseDuration,
    expected: "a duration with a unit, such as 90s, 3m or 1h30m",
  },
  rates: {
    annotation: "hpahealth.dev/rate",
    parse: (text) => parseList(text, (one) => (/^\S+$/.test(one) ? one : undefined)),
    expected: "the names of metrics, with commas between them",
  },
  serviceMs: {
    annotation: "hpahealth.dev/service-time",
    parse: aboveZero(parseExactDuration),
    expected: "a duration above zero, with a unit, such as 200ms or 2m",
  },
  maxWaitMs: {
    annotation: "hpahealth.dev/max-wait",
    parse: aboveZero(parseExactDuration),
    expected: "a duration above zero, with a unit, such as 2m",
  },
  partitions: {
    annotation: "hpahealth.dev/partitions",
    parse: aboveZero(parseWhole),
    expected: "a whole number from 1 up",
  },
};

const NAMES = Object.keys(ADVICE_SETTINGS) as (keyof AdviceSettings)[];

/** The object's annotations that are in `ADVICE_SETTINGS`. */
export function adviceAnnotationsIn(
  all: Readonly<Record<string, unknown>> | undefined,
): Annotated["adviceAnnotations"] {
  const keys = all && NAMES.map((name) => ADVICE_SETTINGS[name].annotation).filter((key) => Object.hasOwn(all, key));
  // In a file, a number may lack its quotes.
  return all && keys?.length ? Object.fromEntries(keys.map((key) => [key, String(all[key])])) : undefined;
}

interface AnnotatedAutoscaler {
  readonly hpa: Annotated;
  readonly target?: Annotated;
  readonly owners: { readonly scaledObject?: Annotated; readonly rollout?: Annotated };
}

/**
 * Each setting comes from the flag, else from the ScaledObject, the HPA or the target. The ScaledObject comes before
 * its HPA because KEDA rewrites the HPA's annotations.
 */
export function adviceSettingsOf(
  { hpa, target, owners }: AnnotatedAutoscaler,
  flags: AdviceSettings = {},
): DeclaredSettings {
  const objects = [owners.scaledObject, hpa, owners.rollout, target];
  let settings: DeclaredSettings = {};
  for (const name of NAMES) {
    const { annotation, parse, expected } = ADVICE_SETTINGS[name];
    const [text] = objects.flatMap((object) => object?.adviceAnnotations?.[annotation] ?? []);
    const value = flags[name] ?? (text === undefined ? undefined : parse(text.trim()));
    if (value !== undefined) settings = { ...settings, [name]: value };
    else if (text !== undefined) {
      const unreadable = `its annotation ${annotation} is "${plainText(text, 40)}", and must be ${expected}`;
      settings = { unreadable, ...settings };
    }
  }
  return settings;
}

/** A clause that says why no advice may change this field, if none may. */
export function whyFixed({ unreadable, only }: DeclaredSettings, field: TunableField): string | undefined {
  if (unreadable) return unreadable;
  return only && !only.includes(field)
    ? `its annotation ${ADVICE_SETTINGS.only.annotation} leaves out ${field}`
    : undefined;
}

/** Splits VALUE or METRIC=VALUE. */
export function splitAmount(amount: string): { written: string; name?: string } {
  const [written = "", name] = amount.split(/=(?=[^=]*$)/).reverse();
  return { written, name };
}

/** Whether the text is a valid amount for some metric. */
export function isAmount(amount: string): boolean {
  return (parseMilli(splitAmount(amount).written.replace(/%$/, "")) ?? 0n) > 0n;
}

function parseList<Item>(text: string, parseItem: (item: string) => Item | undefined): Item[] | undefined {
  const items = text.split(",").map((item) => parseItem(item.trim()));
  return items.every((item) => item !== undefined) ? items : undefined;
}

function parseWhole(text: string): number | undefined {
  return /^\d{1,9}$/.test(text) ? Number(text) : undefined;
}

function aboveZero(parse: Setting<number>["parse"]): Setting<number>["parse"] {
  return (text) => parse(text) || undefined;
}
