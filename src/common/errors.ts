/** A failure that the user can fix. Its message names the cause and the fix, and is all that gets printed. */
export class UsageError extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
