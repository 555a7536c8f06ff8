import { InvalidArgumentError } from "commander";
import { parseLongDuration } from "../common/duration.ts";
import { FileError, orFileError } from "../common/place.ts";
import { readTimes } from "../history/csv/times.ts";
import type { Moment } from "../history/period.ts";

export function parseMoment(text: string): Moment {
  const agoMs = text === "now" ? 0 : parseLongDuration(text);
  if (agoMs !== undefined) return { agoMs };
  const read = /^(\d{4}-|\d{9,}$)/.test(text) && orFileError(() => readTimes([{ text, place: { file: "", line: 0 } }]));
  if (read && !(read instanceof FileError)) return { at: read.times[0] ?? 0 };
  throw new InvalidArgumentError("Give a duration such as 7d or 36h, or a time such as 2030-01-31T12:00:00Z.");
}
