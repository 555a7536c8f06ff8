// Places many changes at once. Each origin is rendered once to prove all of its edits, and again only if one is wrong.
import PQueue from "p-queue";
import { type Assignment, differences, withAssignments } from "../../changes/fields.ts";
import { UsageError } from "../../common/errors.ts";
import { groupBy } from "../../common/group-by.ts";
import { mappingOf } from "../../common/mapping.ts";
import { named } from "../../common/phrases.ts";
import type { Manifest } from "../files/manifests.ts";
import type { Attempt, Entry, Origin } from "../origin.ts";
import { PROGRAMS_AT_ONCE, ProgramStopped } from "../programs.ts";
import type { Drafts } from "./drafts.ts";
import { prove } from "./proof.ts";
import { Inexpressible, instructionFor, orUnplaceable, Unplaceable } from "./unplaceable.ts";

/** Changes of one object, which apply after the earlier requests for that object. */
export interface EditRequest {
  readonly entry: Entry;
  readonly changes: readonly Assignment[];
}

export interface EditResult {
  readonly files: string[];
  readonly sideEffects: string[];
  /** What to set by hand instead. */
  instruction: string;
  /** With one, the drafts may hold a part of the request, and must not be used. */
  refusal?: Unplaceable;
}

/** A request of the caller's, or one that it leads to: a value goes into a HelmRelease, and that into an overlay. */
interface Step extends EditRequest {
  readonly placement: EditResult;
}

/** `waves` are the origins as they were found: each wave reads only objects of earlier ones. */
export async function placeAll(
  found: Drafts,
  waves: readonly (readonly Origin[])[],
  requests: readonly EditRequest[],
): Promise<{ drafts: Drafts; placements: EditResult[] }> {
  const steps = requests.map((request): Step => ({
    ...request,
    placement: { files: [], sideEffects: [], instruction: byHand(request) },
  }));
  const placements = steps.map(({ placement }) => placement);
  const queue = new PQueue({ concurrency: PROGRAMS_AT_ONCE });
  let drafts = found;
  for (const wave of waves.toReversed()) {
    const start = drafts;
    const byOrigin = groupBy(steps, ({ entry }) => entry.origin);
    // The origins of a wave write no file in common, so each is proven alone and the edits are then put together.
    const groups = wave.map((origin) => byOrigin.get(origin) ?? []).filter((own) => own.length > 0);
    const proven = await queue.addAll(groups.map((own) => () => placeInOrigin(start, own)));
    for (const { placement, attempt } of proven.flat()) {
      const next = attempt.apply(drafts);
      const { files, entries } = next.since(drafts);
      placement.files.push(...files);
      placement.instruction = attempt.instruction ?? placement.instruction;
      for (const entry of entries as Entry[])
        steps.push({ entry, changes: differences(drafts.bodyOf(entry), next.bodyOf(entry)), placement });
      drafts = next;
    }
  }
  return { drafts, placements };
}

interface Chosen extends Step {
  readonly attempt: Attempt;
}

/** An origin with the edits that have been accepted so far. */
interface State {
  readonly drafts: Drafts;
  readonly objects: readonly Manifest[];
  readonly chosen: readonly Chosen[];
}

async function placeInOrigin(drafts: Drafts, steps: readonly Step[]): Promise<readonly Chosen[]> {
  const objects = steps[0]?.entry.siblings ?? [];
  try {
    return (await placeSome({ drafts, objects, chosen: [] }, steps)).chosen;
  } catch (error) {
    if (!(error instanceof ProgramStopped)) throw error;
    // No single edit is to blame, and each further attempt could take as long.
    const cause = new Unplaceable(`The edit could not be tested, since ${error.message}`);
    for (const step of steps) refuse(step, cause);
    return [];
  }
}

/** Tries the likeliest edit for every step together. If that fails, halving finds the steps that need another. */
async function placeSome(state: State, steps: readonly Step[]): Promise<State> {
  const [only] = steps;
  if (!only) return state;
  if (steps.length === 1) return placeOne(state, only);
  const together = await orUnplaceable(async () => {
    let trial = state;
    for (const step of steps) {
      for await (const attempt of attemptsFor(trial, step)) {
        trial = withAttempt(trial, step, attempt);
        break;
      }
    }
    return proven(state, trial);
  });
  if (!(together instanceof Unplaceable) && typeof together !== "string") return together;
  const half = Math.ceil(steps.length / 2);
  return placeSome(await placeSome(state, steps.slice(0, half)), steps.slice(half));
}

async function placeOne(state: State, step: Step): Promise<State> {
  let instruction: string | undefined;
  const result = await orUnplaceable(async () => {
    let refusal: string | undefined;
    for await (const attempt of attemptsFor(state, step)) {
      if (!attempt.isGuess) instruction ??= attempt.instruction;
      const next = await proven(state, withAttempt(state, step, attempt));
      if (typeof next !== "string") return next;
      if (!attempt.isGuess) refusal ??= attempt.refusal(next);
    }
    throw new Unplaceable(refusal);
  });
  if (!(result instanceof Unplaceable)) return result;
  refuse(step, result, instruction);
  return state;
}

function refuse(step: Step, cause: Unplaceable, instruction = byHand(step)): void {
  const message = `${cause.message} To do it by hand: ${instruction}.`;
  step.placement.refusal =
    cause instanceof Inexpressible ? new Inexpressible(message, cause.fields) : new Unplaceable(message);
}

function byHand({ entry, changes }: EditRequest): string {
  return `in ${named(entry.object)}, ${instructionFor(changes)}`;
}

function attemptsFor({ drafts, objects }: State, { entry, changes }: Step): ReturnType<Origin["attempts"]> {
  return entry.origin.attempts(
    drafts,
    { ...entry, siblings: objects, object: objects[entry.index] as Manifest },
    changes,
  );
}

/** Its objects are as they should come out, which is yet to be proven. */
function withAttempt({ drafts, objects, chosen }: State, step: Step, attempt: Attempt): State {
  const object = objects[step.entry.index] as Manifest;
  return {
    drafts: attempt.apply(drafts),
    objects: objects.with(step.entry.index, { ...object, body: mappingOf(withAssignments(object.body, step.changes)) }),
    chosen: [...chosen, { ...step, attempt }],
  };
}

/** The trial with its objects as they are really rendered, or else what it does wrong, as the end of a sentence. */
async function proven(start: State, trial: State): Promise<State | string> {
  const added = trial.chosen.slice(start.chosen.length);
  const { origin } = (added[0] as Chosen).entry;
  let after: readonly Manifest[];
  try {
    after = await origin.render(trial.drafts);
  } catch (error) {
    if (error instanceof ProgramStopped || !(error instanceof UsageError)) throw error;
    return `cannot be rendered (${error.message})`;
  }
  const { surprise, sideEffects } = await prove({
    origin,
    before: start.objects,
    after,
    again: () => origin.render(start.drafts, true),
    wanted: added.flatMap(({ entry, changes }) =>
      changes.map(({ path, to }) => ({ path: [entry.index, ...path], to })),
    ),
  });
  if (surprise) return surprise;
  for (const { placement } of added) placement.sideEffects.push(...sideEffects);
  return { ...trial, objects: after };
}
