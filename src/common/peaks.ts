// Downsamples a time series, keeping the peak of each group of points.

/** Null where nothing is known. */
export type Points = readonly (number | null)[];

const ROUND_STEPS_MS = [0.25, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 180, 240, 360, 720, 1440].map(
  (minutes) => minutes * 60_000,
);

/** How many points to join so that at most `most` remain, each a round length of time where that can be. */
export function pointsToJoin(length: number, stepMs: number, most: number): number {
  const least = Math.ceil(length / most);
  if (least <= 1) return 1;
  const round = ROUND_STEPS_MS.map((ms) => ms / stepMs).find((each) => each >= least && Number.isInteger(each));
  return round !== undefined && round < 3 * least ? round : least;
}

export function joined(points: Points, each: number): Points {
  return Array.from({ length: Math.ceil(points.length / each) }, (_, index) => {
    const known = points.slice(index * each, (index + 1) * each).filter((value) => value !== null);
    return known.length > 0 ? Math.max(...known) : null;
  });
}

/** A spike is in no more than this share of the points, and this many times as high as all the others. */
const SPIKE = { share: 0.03, height: 3 };

/**
 * The top of an axis for these series. It is their peak, unless that is a spike, which would flatten all the rest.
 * `limit` is a level that must stay in view, with room above it.
 */
export function axisTop(series: readonly Points[], limit = 0): number {
  const sorted = series.map((points) => points.filter((value) => value !== null).sort((a, b) => b - a));
  const peak = Math.max(limit, ...sorted.map((values) => values[0] ?? 0));
  const usual = Math.max(limit, ...sorted.map((values) => values[Math.floor(SPIKE.share * values.length)] ?? 0));
  return usual > 0 && peak > SPIKE.height * usual ? 1.5 * usual : peak;
}
