import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { readCsvHistory } from "../../src/sources/history/csv.ts";
import { folderWith } from "../cli/program.ts";
import { QUEUE, utilization } from "../diagnosis/fixtures.ts";
import { csvOf, DAY, MINUTE } from "./loads.ts";

const read = (content: string | Uint8Array, metrics = [utilization(70)], period = {}) =>
  readCsvHistory(join(folderWith({ "load.csv": content }), "load.csv"), metrics, period, 30_000);
const CLEAN = "time,load\n2030-01-14T13:00:00Z,1.5\n2030-01-14T13:01:00Z,1200.5\n";
const withTimes = (first: string, second: string) => `time,load\n${first},1.5\n${second},1200.5`;

describe("one load, however it is saved", () => {
  it.each<[string, string | Uint8Array]>([
    ["as it is", CLEAN],
    ["with a BOM and CRLF", `\uFEFF${CLEAN.replaceAll("\n", "\r\n")}`],
    ["in UTF-16 with tabs", Buffer.from(`\uFEFF${CLEAN.replaceAll(",", "\t")}`, "utf16le")],
    ["without a header", CLEAN.slice(10)],
    ["with a title, empty rows and a total", `Load of web, in cores\n\n${CLEAN},\n\nTotal,1202\n`],
    ["by a German spreadsheet", "sep=;\nZeit;Last\n14.01.2030 13:00;1,5\n14.01.2030 13:01;1.200,5\n"],
    ["by an American one", 'Time,Load\n1/14/2030 1:00 PM,1.5\n1/14/2030 1:01 PM,"1,200.5"\n'],
    ["by Grafana", '"Time","sum(rate(x{a=""b""}[2m]))"\n2030-01-14 13:00:00,1.5\n2030-01-14 13:01:00,1200.5'],
    [
      "newest first, with a row repeated",
      "time,load\n2030-01-14T13:01:00Z,1200.5\n2030-01-14T13:00:00Z,1.5\n2030-01-14T13:00:00Z,1.5",
    ],
    ["with an index and the columns swapped", ",load,time\n0,1.5,2030-01-14T13:00:00Z\n1,1200.5,2030-01-14T13:01:00Z"],
    ["with the date and the time apart", "date,time,load\n14/01/2030,13:00,1.5\n14/01/2030,13:01,1200.5"],
    ["with an empty cell", CLEAN.replace("1.5\n", "1.5\n2030-01-14T13:00:30Z,\n")],
    ["with quantities", CLEAN.replace("1.5", "1500m").replace("1200.5", "1.2005k")],
    ["in epoch seconds", withTimes("1894626000", "1894626060")],
    ["in epoch milliseconds", withTimes("1894626000000", "1894626060000")],
    ["in a spreadsheet's days", withTimes("47497.5416666667", "47497.5423611111")],
    ["with an offset", withTimes("2030-01-14T18:30:00+05:30", "2030-01-14T08:01:00-0500")],
    ["with the month's name", withTimes("14-Jan-2030 13:00", '"Jan 14, 2030 13:01"')],
  ])("%s", async (_, content) => {
    const { start, loads } = (await read(content)).history;
    expect([new Date(start).toISOString(), ...loads[0]!]).toEqual([
      "2030-01-14T13:00:00.000Z",
      1500,
      601_000,
      1_200_500,
    ]);
  });
});

it.each([
  ["an ambiguous date", withTimes("01/02/2030 13:00", "01/02/2030 13:01"), /:2: .*ambiguous: day or month/],
  ["an ambiguous number", 'time,load\n0,"1,234"\n60,"2,345"', /:2: "1,234" is ambiguous/],
  ["decimal commas between commas", "time,load\n0,1,5\n60,2,5", /:2: this row has more cells/],
  ["a day that there is not", withTimes("2030-02-30", "2030-03-01"), /:2: "2030-02-30" is no time/],
  ["a word in the first row", CLEAN.replace("1.5", "about 1.5"), /:2: "about 1.5" is no load/],
  ["a negative load", `${CLEAN}2030-01-14T13:02:00Z,-1`, /:4: "-1" is no load/],
  ["formatted data", `${CLEAN}2030-01-14T13:02:00Z,1.2 req/s`, /:4: .*Grafana/],
  ["a column for each pod", "time,a,b\n0,1,2\n60,1,2", /needs one column named "cpu".*"a" and "b"/],
  ["a row for each pod", "time,load\n0,1\n0,2\n60,1\n60,2", /:3: this time has several loads/],
  ["an open quote", `${CLEAN}"2030`, /Correct the quotes/],
  ["one row", "0,1", /fewer than two rows/],
  ["nothing", "", /no row of a time and a load/],
  ["years", withTimes("2020-01-01", "2030-01-01"), /over the limit.*--since/],
  ["a file past the limit", "0".repeat(33 * 2 ** 20), /over the limit of 32 MiB/],
])("refuses %s", async (_, content, expected) => {
  await expect(read(content)).rejects.toThrow(expected);
});

it("takes a column for each metric, by its name", async () => {
  const { history } = await read("time,Queue,cpu\n0,10,1\n30,20,2", [utilization(70), QUEUE]);
  expect(history.loads.map((load) => [...load])).toEqual([
    [1000, 2000],
    [10_000, 20_000],
  ]);
});

it("takes a hole in a regular series for missing data, and joins rows that only mark a shape", async () => {
  const rows = csvOf(() => 1, DAY).split("\n");
  const holed = await read(rows.toSpliced(100, 36).join("\n"));
  expect(holed.notes).toContain("Left out 3h of gaps in it.");
  expect((await read("0,1\n60,5\n120,5\n90000,1")).history.loads[0]!.some(Number.isNaN)).toBe(false);
});

it("counts a duration back from the last row", async () => {
  const { history } = await read(
    csvOf((ms) => ms / MINUTE, DAY),
    undefined,
    { since: { agoMs: 60 * MINUTE }, until: { agoMs: 30 * MINUTE } },
  );
  expect([history.loads[0]![0], history.loads[0]!.at(-1)]).toEqual([1_380_000, 1_410_000]);
});
