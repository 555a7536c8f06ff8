import { join } from "node:path";
import { describe, expect, it } from "vitest";
import type { Metric } from "../../src/autoscaling/objects.ts";
import { readCsvHistory } from "../../src/history/csv.ts";
import { folderWith } from "../cli/program.ts";
import { QUEUE, utilization } from "../diagnosis/fixtures.ts";
import { csvOf, DAY, MINUTE } from "./loads.ts";

const [CPU, MEMORY] = [utilization(70), { ...utilization(70), name: "memory" }];
const read = (content: string | Uint8Array, metrics: Metric[] = [CPU], period = {}) =>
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
    [
      "by JavaScript",
      withTimes("Mon Jan 14 2030 14:00:00 GMT+0100 (Central European Time)", '"Mon, 14 Jan 2030 13:01:00 GMT"'),
    ],
    ["with an index before epoch seconds", ",epoch,cpu\n0,1894626000,1.5\n1,1894626060,1200.5"],
    ["with an index before a time of another name", ";Zeit;Last\n4;1894626000;1,5\n9;1894626060;1200,5"],
    ["with a query that begins as a total does", "query,time,cpu\nsum:a,1894626000,1.5\nsum:a,1894626060,1200.5"],
    ["with one pod after another", "time,pod,cpu\n1894626000,a,1.5\n1894626060,b,1200.5"],
    ["in millicores", "time,CPU (millicores)\n1894626000,1500\n1894626060,1200500"],
    ["with a row of units that leaves them to the header", "time,cpu (m)\n-,-\n1894626000,1500\n1894626060,1200500"],
    ["with remarks", "time,remark,used\n1894626000,deploy,1.5\n1894626060,,1200.5"],
    ["with a row of units", "time,cpu\n,millicores\n1894626000,1500\n1894626060,1200500"],
    ["with thousands that a decimal comma explains", "Zeit;Last [m]\n1894626000;1.500\n1894626060;1.200.500,0"],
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
  ["a day that there is not", withTimes("2030-02-30", "2030-03-01"), /:2: "2030-02-30" is not a time/],
  ["a word in the first row", CLEAN.replace("1.5", "about 1.5"), /:2: "about 1.5" is not a load/],
  ["a negative load", `${CLEAN}2030-01-14T13:02:00Z,-1`, /:4: "-1" is negative/],
  ["formatted data", `${CLEAN}2030-01-14T13:02:00Z,1.2 req/s`, /:4: .*Grafana/],
  ["a column for each pod", "time,a,b\n0,1,2\n60,1,2", /needs one column named "cpu".*"a" and "b"/],
  ["a row for each pod", "time,load\n0,1\n0,2\n60,1\n60,2", /:3: this time has several loads/],
  ["rows of pods at times of their own", "time,pod,cpu\n0,1,2\n7,2,2\n60,1,2\n67,2,2", /:4: .*"pod" alternate/],
  ["one series after another over the same time", "time,app,cpu\n0,a,2\n60,a,2\n7,b,2\n67,b,2", /"app" alternate/],
  ["pods with equal loads", "time,name,value\n0,a,2\n0,b,2\n60,a,2\n60,b,2", /"name" alternate/],
  ["thousands between semicolons", "time;load\n0;740\n60;2.625", /:3: "2.625" is ambiguous: its point/],
  ["thousands between tabs", "time\tload\n0\t1.125\n60\t2.625", /:2: "1.125" is ambiguous/],
  ["thousands between commas", "time,load\n0,740\n60,2.620", /:3: "2.620" is ambiguous/],
  ["English thousands between semicolons", "time;load\n0;740\n60;2,620", /:3: "2,620" is ambiguous: its comma/],
  ["two kinds of decimal mark", "time;load\n0;1.5\n60;0,125", /:3: "0,125" is not a load/],
  ["a unit in both the header and a cell", "time,cpu (m)\n0,250m\n60,300m", /:2: "250m" is not a load/],
  ["the load of another resource", "time,memory\n0,1\n60,2", /needs one column named "cpu"/],
  ["a row index for a time", ",load\n0,4\n1,5\n2,4", /:2: "0" begins a column that counts the rows/],
  ["a load for a time", "1.5,1894626000\n3,1894626060\n2,1894626120", /both rises and falls/],
  ["whole days of a spreadsheet", withTimes("47497", "47498"), /:2: "47497" is ambiguous: .*day, or seconds/],
  ["a date and time in digits", withTimes("203001141300", "203001141301"), /date without separators/],
  ["a date and hour in digits", withTimes("2030011413", "2030011414"), /date without separators/],
  ["a date in digits", withTimes("20300114", "20300115"), /date without separators/],
  ["a number that is a time in no unit", withTimes("55000000000", "55000000060"), /:2: "55000000000" is not a time/],
  ["times in two units", withTimes("1894626000", "1894626060000"), /:3: .* is not a time in epoch seconds/],
  ["an unknown unit of time", "time (ticks),load\n0,1\n60,2", /"ticks", which is not a unit of time/],
  ["dates of an unknown form", "time,load\nyesterday,1\ntoday,2", /no row of a time.*line 3 is "today,2"/],
  ["an open quote", `${CLEAN}"2030`, /Correct the quotes/],
  ["one row", "0,1", /fewer than two rows/],
  ["nothing", "", /no row of a time and a load/],
  ["years", withTimes("2020-01-01", "2030-01-01"), /over the limit.*--since/],
  ["a file past the limit", "0".repeat(33 * 2 ** 20), /over the limit of 32 MiB/],
])("refuses %s", async (_, content, expected) => {
  await expect(read(content)).rejects.toThrow(expected);
});

it.each([
  ["seconds from zero", withTimes("0", "60"), "1970-01-01T00:00:00", 60],
  ["seconds from a later point", "Zeit,Last\n86400,1\n86460,2", "1970-01-02T00:00:00", 60],
  ["every second, under a header that says so", "time,load\n0,1\n1,2\n2,1", "1970-01-01T00:00:00", 1],
  ["minutes from zero", "minute,load\n0,1\n1,2", "1970-01-01T00:00:00", 60],
  ["milliseconds from zero", "elapsed_ms,load\n0,1\n60000,2", "1970-01-01T00:00:00", 60],
  ["whole days, under a header that says so", "days,load\n47497,1\n47498,2", "2030-01-14T00:00:00", 86_400],
  ["the epoch seconds of an old trace", withTimes("804571200", "804571260"), "1995-07-01T04:00:00", 60],
  ["an old trace's short years", withTimes("7/13/95 4:00", "7/13/95 4:01"), "1995-07-13T04:00:00", 60],
  ["epoch nanoseconds", withTimes("1894626000000000000", "1894626060000000000"), "2030-01-14T13:00:00", 60],
])("reads %s", async (_, content, start, rowSeconds) => {
  const { history } = await read(content);
  expect([history.start, history.rowMs]).toEqual([Date.parse(`${start}Z`), 1000 * rowSeconds]);
});

it.each([
  ["three decimals between commas", "time,load\n0,1.125\n30,2.620", [1125, 2620]],
  ["three decimals beside a whole number", "time,load\n0,2\n30,2.625", [2000, 2625]],
  ["three decimals between semicolons", "time;load\n0;1,125\n30;2,620", [1125, 2620]],
  ["a remark that comes back now and then", "time,load,state\n0,1,ok\n30,1,deploy\n60,1,ok\n90,1,ok", [1000, 1000]],
  ["a count of pods that goes up and down", "time,load,pods\n0,1,2\n30,1,3\n60,1,2\n90,1,3", [1000, 1000]],
])("does not refuse %s", async (_, content, loads) => {
  expect(Array.from((await read(content)).history.loads[0]!.subarray(0, 2))).toEqual(loads);
});

describe("a unit in the header", () => {
  const PER_MINUTE = { ...QUEUE, name: "jobs_per_minute" };
  const readUnder = (header: string, metric: Metric) => read(`time,"${header}"\n0,2\n60,2`, [metric]);

  it.each<[string, Metric, number]>([
    ["CPU(cores)", CPU, 2000],
    ["cpu_millicores", CPU, 2],
    ["usageMillicores", CPU, 2],
    ["mCPU", CPU, 2],
    ["sum(rate(container_cpu_usage_seconds_total[5m]))", CPU, 2000],
    ["kube-system/dns, 5m average", CPU, 2000],
    ["Memory [MiB]", MEMORY, 2000 * 2 ** 20],
    ["working set in GB", MEMORY, 2e12],
    ["Arrivals (msg/s)", QUEUE, 2000],
    ["jobs_per_minute", PER_MINUTE, 2000],
  ])("is read in %s", async (header, metric, milli) => {
    expect((await readUnder(header, metric)).history.loads[0]![0]).toBe(milli);
  });

  it.each<[string, Metric, string]>([
    ["CPU %", CPU, "%"],
    ["CPUUtilization", CPU, "utilization"],
    ["load (MiB)", CPU, "mib"],
    ["cpu per pod (cores)", CPU, "per pod"],
    ["cpu_millicores (cores)", CPU, "millicores"],
    ["memory (pages)", MEMORY, "pages"],
    ["jobs per minute", QUEUE, "per minute"],
    ["jobs/min", QUEUE, "/ min"],
    ["Aufträge (Tsd.)", QUEUE, "tsd"],
    ["jobs per second", PER_MINUTE, "per second"],
  ])("is refused in %s", async (header, metric, unit) => {
    await expect(readUnder(header, metric)).rejects.toThrow(`"${unit}" is not a unit that`);
  });
});

it("says how the file was read", async () => {
  const { notes } = await read("ts,Memory MiB,cpu_m,pods\n0,512,500,3\n60,1536,2500,4", [CPU, MEMORY]);
  expect(notes[0]).toMatch(/: (60s|1m), from 1970-01-01 00:00 to 1970-01-01 00:01 UTC\./);
  expect(notes[1]).toBe(
    'The time is "ts", in seconds from zero. The load of "cpu" is "cpu_m", in millicores, with a peak of 2.5 cores. ' +
      'The load of "memory" is "Memory MiB", in MiB, with a peak of 1.5Gi. Not read: "pods".',
  );
});

describe("a metric without a column", () => {
  it.each<[string, Metric[]]>([
    ["memory", [MEMORY, CPU]],
    ["cpu", [CPU, QUEUE]],
  ])("has an unknown load if it is %s beside what drives it", async (name, metrics) => {
    const { history, notes } = await read("time,load\n0,1\n30,2", metrics);
    expect(history.loads.map((load) => [...load])).toEqual([
      [NaN, NaN],
      [1000, 2000],
    ]);
    expect(notes).toEqual([expect.anything(), expect.stringContaining(`No column has "${name}".`)]);
  });

  it.each<[string, Metric[], string]>([
    ["memory", [MEMORY], "cpu"],
    ["cpu", [CPU, MEMORY], "memory"],
    [QUEUE.name, [CPU, QUEUE], "cpu"],
  ])("is refused if it is %s, and needed", async (name, metrics, header) => {
    await expect(read(`time,${header}\n0,1\n30,2`, metrics)).rejects.toThrow(`needs one column named "${name}"`);
  });
});

it("asks for a queue's arrivals where it is given the change of its length", async () => {
  await expect(read("time,load\n0,4\n60,-2.5", [QUEUE])).rejects.toThrow(/:3: "-2.5" is negative.*arrivals a second/);
});

it("names the right line far down a long file", async () => {
  await expect(read(`${csvOf(() => 1, 5 * DAY, MINUTE)}\n2030-02-01,x`)).rejects.toThrow(':7204: "x" is not a load');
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
  expect(holed.notes).toContain("Left out 3h5m of gaps in it.");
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
