import type { Assignment, Path } from "../changes/fields.ts";
import type { Place } from "../common/place.ts";
import type { Checkout } from "./checkout.ts";
import type { Drafts } from "./edit/drafts.ts";
import type { Manifest } from "./files/manifests.ts";
import type { Programs } from "./programs.ts";

/** What objects come from: plain files, a kustomization, or a chart with its values. */
export interface Origin {
  /** What a person calls it: its file, or the object that declares it. */
  readonly name: string;
  /** The plain file, the kustomization, or the file that declares it. */
  readonly file: string;
  /** The Flux Kustomization, HelmRelease or Application, which is an object of another origin. */
  readonly declaration?: Entry;
  /** The real paths of the files and charts that it reads. */
  readonly inputs: ReadonlySet<string>;
  /** Whole sentences on the parts that `render` leaves out, such as a remote base. */
  readonly gaps: readonly string[];
  /** In an order that no edit changes. Equal calls may share a result, unless `afresh` is set. */
  render(drafts: Drafts, afresh?: boolean): Promise<readonly Manifest[]>;
  /** Ways to make the changes in one of its objects, the likeliest first. It throws Unplaceable if there is none. */
  attempts(drafts: Drafts, entry: Entry, changes: readonly Assignment[]): AsyncIterable<Attempt> | Iterable<Attempt>;
  /** Whether a field that changes along with an edit is acceptable, and whether the user is told about it. */
  sideEffect?(object: Manifest, change: Assignment): "silent" | "reported" | undefined;
  /** Whether the field is written in a place that serves this origin alone. */
  owns(entry: Entry, path: Path): boolean;
  /** The line that a person would edit to change the field. */
  locate(entry: Entry, path: Path): Promise<Place> | Place;
}

/** One object of an origin. */
export interface Entry {
  readonly origin: Origin;
  readonly object: Manifest;
  /** All the objects of the origin, and where this one is among them. */
  readonly siblings: readonly Manifest[];
  readonly index: number;
}

/** An edit that should produce the wanted changes. Only rendering again can confirm that. */
export interface Attempt {
  readonly apply: (drafts: Drafts) => Drafts;
  /** The message for the case that it does something else, which `surprise` describes. */
  readonly refusal: (surprise: string) => string;
  /** If it fails, the next attempt explains the refusal better. */
  readonly isGuess?: boolean;
  /** What to set by hand, where that is not the object's own field. */
  readonly instruction?: string;
}

/** What all the origins of one run share. */
export interface Workspace {
  readonly checkout: Checkout;
  readonly programs: Programs;
  /** The files as they were found. */
  readonly drafts: Drafts;
  /** Whether several origins read this file or object. The answer is complete once the repository is open. */
  readonly isShared: (input: string) => boolean;
}

export function entriesOf(origin: Origin, siblings: readonly Manifest[]): Entry[] {
  return siblings.map((object, index) => ({ origin, object, siblings, index }));
}

/** This origin, the one that declares it, and so on. */
export function ancestryOf(origin: Origin): Origin[] {
  return [origin, ...(origin.declaration ? ancestryOf(origin.declaration.origin) : [])];
}
