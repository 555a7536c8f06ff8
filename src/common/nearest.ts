/** The candidates whose name a typing error could have turned into `written`, the closest first. Case is ignored. */
export function nearest<T>(written: string, candidates: readonly T[], nameOf: (candidate: T) => string): T[] {
  const mostEdits = Math.min(2, Math.floor(written.length / 3));
  return candidates
    .filter((candidate) => Math.abs(nameOf(candidate).length - written.length) <= mostEdits)
    .map((candidate) => ({ candidate, edits: editDistance(written.toLowerCase(), nameOf(candidate).toLowerCase()) }))
    .filter(({ edits }) => edits <= mostEdits)
    .sort((a, b) => a.edits - b.edits)
    .map(({ candidate }) => candidate);
}

/** Insertions, deletions, substitutions and swaps of neighbouring characters. */
export function editDistance(a: string, b: string): number {
  let twoBack: number[] = [];
  let oneBack = Array.from({ length: b.length + 1 }, (_, j) => j);
  const at = (row: readonly number[], j: number): number => row[j] ?? Infinity;
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const swap = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] ? at(twoBack, j - 2) + 1 : Infinity;
      row.push(
        Math.min(at(oneBack, j) + 1, at(row, j - 1) + 1, at(oneBack, j - 1) + (a[i - 1] === b[j - 1] ? 0 : 1), swap),
      );
    }
    [twoBack, oneBack] = [oneBack, row];
  }
  return at(oneBack, b.length);
}
