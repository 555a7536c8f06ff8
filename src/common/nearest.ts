/** The candidates whose name a typing error could have turned into `written`, the closest first. Case is ignored. */
export function nearest<T>(written: string, candidates: readonly T[], nameOf: (candidate: T) => string): T[] {
  const mostEdits = Math.min(MOST_EDITS, Math.floor(written.length / 3));
  return candidates
    .filter((candidate) => Math.abs(nameOf(candidate).length - written.length) <= mostEdits)
    .map((candidate) => ({ candidate, edits: editDistance(written.toLowerCase(), nameOf(candidate).toLowerCase()) }))
    .filter(({ edits }) => edits <= mostEdits)
    .sort((a, b) => a.edits - b.edits)
    .map(({ candidate }) => candidate);
}

const MOST_EDITS = 2;

/** Insertions, deletions, substitutions and swaps of neighbours. It stops at one past `most`, so its time is linear. */
export function editDistance(a: string, b: string, most = MOST_EDITS): number {
  if (a === b) return 0;
  if (most === 0 || Math.abs(a.length - b.length) > most) return most + 1;
  let at = 0;
  while (a[at] === b[at]) at++;
  const swapped = a[at] === b[at + 1] && a[at + 1] === b[at];
  const skips = [[1, 1], [1, 0], [0, 1], ...(swapped ? [[2, 2]] : [])];
  return (
    1 + Math.min(...skips.map(([inA = 0, inB = 0]) => editDistance(a.slice(at + inA), b.slice(at + inB), most - 1)))
  );
}
