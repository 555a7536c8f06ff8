// Lists here can hold a time for every pod, which is too many to spread into Math.min or Math.max.

type Times = readonly (number | undefined)[];

export function earliest(times: Times): number | undefined {
  return times.reduce(
    (first, time) => (first === undefined || (time !== undefined && time < first) ? time : first),
    undefined,
  );
}

export function latest(times: Times): number | undefined {
  return times.reduce(
    (last, time) => (last === undefined || (time !== undefined && time > last) ? time : last),
    undefined,
  );
}
