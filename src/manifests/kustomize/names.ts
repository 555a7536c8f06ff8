// A build may add prefixes and suffixes to a name, and a patch finds an object by any name that it has had.
import { fieldAt } from "../../changes/fields.ts";
import { matches, parseSelector } from "../../autoscaling/selector.ts";
import { type Manifest, textOf, textsIn, valueAt } from "../files/manifests.ts";
import type { Layer } from "./layers.ts";

/** What a generator appends to a name. It has no vowels, so that it spells no word. */
export const CONTENT_HASH = /-[2456789bcdfghkmt]{10}$/;

export class Names {
  readonly #layers: readonly Layer[];

  constructor(layers: readonly Layer[]) {
    this.#layers = layers.filter(({ body }) => body.namePrefix ?? body.nameSuffix);
  }

  /** The built name first. */
  of({ name }: Manifest): string[] {
    return this.#layers.reduce(
      (names, { body }) => distinctInOrder([...names, ...names.map((later) => withoutAffixes(later, body))]),
      distinctInOrder([name, name.replace(CONTENT_HASH, "")]),
    );
  }

  /** Whether a strategic merge patch without a target is for this object. */
  isNamedBy(object: Manifest, patch: unknown): boolean {
    return (
      fieldAt(patch, ["kind"]) === object.kind && this.of(object).includes(textOf(valueAt(patch, "metadata", "name")))
    );
  }

  /** Whether a patch's target may select this object. It errs towards yes, which costs only another build. */
  isSelected(object: Manifest, target: unknown): boolean {
    const { kind, name, labelSelector } = textsIn(target);
    if (kind && !isMatch(kind, object.kind)) return false;
    if (name && !this.of(object).some((own) => isMatch(name, own))) return false;
    const selector = labelSelector ? parseSelector(labelSelector) : [];
    return typeof selector === "string" || matches(selector, textsIn(valueAt(object.body, "metadata", "labels")));
  }
}

export function withoutAffixes(name: string, { namePrefix, nameSuffix }: Layer["body"]): string {
  const [prefix, suffix] = [textOf(namePrefix), textOf(nameSuffix)];
  return name.startsWith(prefix) && name.endsWith(suffix)
    ? name.slice(prefix.length, name.length - suffix.length)
    : name;
}

/** The pattern is a stranger's regular expression, and could take JavaScript's engine very long. So only plain ones are run. */
function isMatch(pattern: string, text: string): boolean {
  if (/^[\w-]*$/.test(pattern)) return pattern === text;
  const isPlain = /^(\\\.|[\w.-])*(\.\*)?(\\\.|[\w.-])*$/.test(pattern) && pattern.length < 300;
  return isPlain ? new RegExp(`^${pattern}$`).test(text) : true;
}

function distinctInOrder(names: readonly string[]): string[] {
  return [...new Set(names)];
}
