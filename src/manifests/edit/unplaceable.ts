import { type Assignment, formatPath, leavesOf, type Path } from "../../changes/fields.ts";

/** A change that cannot be made in the files. Its message is whole sentences: the cause, and the next step. */
export class Unplaceable extends Error {}

/** The files are not those that the report was made of. */
export class Stale extends Unplaceable {
  constructor(difference: string) {
    super(
      `${difference} The report is out of date, or another of its options was placed. Deploy the files, and make a new report.`,
    );
  }
}

/** The files have no place for these fields at all, so that a patch without them might fit. */
export class Inexpressible extends Unplaceable {
  readonly fields: readonly Path[];

  constructor(message: string, fields: readonly Path[]) {
    super(message);
    this.fields = fields;
  }
}

/** The result of `attempt`, or why there is none. */
export async function orUnplaceable<T>(attempt: () => Promise<T>): Promise<T | Unplaceable> {
  try {
    return await attempt();
  } catch (error) {
    if (error instanceof Unplaceable) return error;
    throw error;
  }
}

/** Such as `set autoscaling.maxReplicas to 12`. */
export function instructionFor(changes: readonly Assignment[]): string {
  return changes
    .flatMap(leavesOf)
    .map(({ path, to }) =>
      to === undefined ? `remove ${formatPath(path)}` : `set ${formatPath(path)} to ${JSON.stringify(to)}`,
    )
    .join(", and ");
}
