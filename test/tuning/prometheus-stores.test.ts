// A real Prometheus behind fronts that fail as the usual stores and gateways do.
import type { IncomingMessage, ServerResponse } from "node:http";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { cpu, hpa, inNamespace } from "../../e2e/harness/manifests.ts";
import { Sandbox } from "../../e2e/harness/processes.ts";
import { projectHpa } from "../../src/cluster/project/hpa.ts";
import { UsageError } from "../../src/common/errors.ts";
import { connect } from "../../src/history/connect.ts";
import { StoreFailure } from "../../src/history/period.ts";
import { PATIENCE, PrometheusServer } from "../../src/history/prometheus-server.ts";
import { readPrometheusHistory } from "../../src/history/prometheus.ts";
import { END, listen, startWithFleet } from "./prometheus.ts";

const STEPS = 2000;
const FLEET = ["web", "api"].map((name) => ({
  name,
  replicas: new Float64Array(STEPS).fill(4),
  ready: 4,
  metrics: [{ name: "cpu", average: 0.25 }],
}));

const sandbox = new Sandbox();
let url: string;
beforeAll(async () => void (url = await startWithFleet(sandbox, FLEET)), 120_000);
afterAll(() => sandbox.close());

async function storeAt(address: string, patience = {}) {
  const waits: string[] = [];
  const connection = await connect(address, undefined, null!);
  const server = new PrometheusServer(connection, (line) => waits.push(line), { ...PATIENCE, retries: 1, ...patience });
  const request = {
    server,
    match: {},
    period: { until: { at: END } },
    syncPeriodMs: 30_000,
    sampleWindowMs: 0,
    startupMs: 0,
  };
  const read = (name: string) =>
    readPrometheusHistory(
      projectHpa(inNamespace("default", hpa({ name, target: { name }, metrics: [cpu(50)] }))),
      request,
    );
  return {
    server,
    waits,
    knownSteps: async (name = "web") => (await read(name)).history.recording!.replicas.filter(Number.isFinite).length,
    failure: (name = "web") =>
      read(name).then(
        () => expect.unreachable(),
        (error: Error) => error,
      ),
  };
}

type Front = (response: ServerResponse, request: IncomingMessage, number: number) => unknown;

/** Passes on each request for which `front` returns nothing true. */
async function behind(front: Front, patience = {}, added = {}) {
  const asked: string[] = [];
  async function passOn(request: IncomingMessage, response: ServerResponse) {
    const answer = await fetch(url + request.url);
    response.writeHead(answer.status).end(JSON.stringify({ ...((await answer.json()) as object), ...added }));
  }
  const address = await listen((request, response) => {
    if (!front(response, request, asked.push(request.url!))) void passOn(request, response);
  });
  return { asked, ...(await storeAt(address, patience)) };
}

const answering =
  (code: number, body = "", headers = {}) =>
  (response: ServerResponse) =>
    response.writeHead(code, headers).end(body);
const cutting = (response: ServerResponse) => {
  response.writeHead(200, { "Content-Length": 999 }).write('{"status":', () => response.destroy());
  return true;
};
const TOO_MANY = '{"status":"error","error":"query processing would load too many samples into memory"}';

describe("the parameters against partial answers", () => {
  const isGuarded = (path: string) => path.includes("partial_response");

  it("are dropped after Google's refusal", async () => {
    const refusal = answering(400, '{"error":{"code":400,"message":"Unknown name \\"partial_response\\""}}');
    const { knownSteps, asked } = await behind((response, request) => isGuarded(request.url!) && refusal(response));
    expect([await knownSteps(), await knownSteps("api")]).toEqual([STEPS, STEPS]);
    expect(asked.filter(isGuarded)).toEqual([asked[0]]);
  });

  it("stay where the query was at fault", async () => {
    const { server, knownSteps, asked } = await behind(() => false);
    await expect(server.ask("query", { query: "(" })).rejects.toThrow(/parse error/);
    await knownSteps();
    expect(asked.slice(2).every(isGuarded)).toBe(true);
  });
});

describe("a failure that passes", () => {
  it.each([
    ["429", answering(429, "slow down")],
    ["503", answering(503, "<html>")],
    ["cut answer", cutting],
    ["limit of samples", answering(422, TOO_MANY)],
  ])("loses nothing: a %s", async (_, fail) => {
    const { knownSteps } = await behind((response, _, number) => [1, 4, 9].includes(number) && fail(response), {
      retries: 3,
    });
    expect(await knownSteps()).toBe(STEPS);
  });

  it("is waited out for as long as Retry-After asks, and that is said", async () => {
    const times: number[] = [];
    const pause = answering(429, "", { "Retry-After": 1 });
    const { knownSteps, waits } = await behind((response) => times.push(Date.now()) === 1 && pause(response), {
      noticeMs: 1000,
    });
    await knownSteps();
    expect(times[1]! - times[0]!).toBeGreaterThan(990);
    expect(waits).toEqual([expect.stringContaining("Waiting for Prometheus")]);
  });

  it("is asked for in smaller parts, where a real limit of samples is in the way", async () => {
    const { knownSteps } = await storeAt(await startWithFleet(sandbox, FLEET, { flags: ["--query.max-samples=1500"] }));
    expect(await knownSteps()).toBe(STEPS);
  });
});

describe("a failure that lasts", () => {
  it.each([
    [answering(429), /answered HTTP 429; try again later/],
    [answering(429, '{"message":"quota \\u001b[2Jspent"}'), /HTTP 429 \(quota \[2Jspent\)/],
    [answering(429, "<html>", { "Retry-After": 3600 }), /HTTP 429 with an HTML page; try again in 60m, as it asks/],
    [answering(503, '{"status":"error","error":"query timed out"}'), /HTTP 503 \(query timed out\)/],
    [answering(422, TOO_MANY), /too many samples.*raise that limit/],
    [answering(401), /refused the request \(HTTP 401\)/],
    [answering(200, '{"status":"success","data":{"resu'), /cut its answer short/],
    [cutting, /cut its answer short/],
  ])("is one HPA's, and names its cause: %#", async (fail, expected) => {
    const { failure, knownSteps } = await behind(
      (response, request) => /status_target_metric.*%22web%22/.test(request.url!) && fail(response),
    );
    const error = await failure("web");
    expect([error instanceof StoreFailure, error.message]).toEqual([true, expect.stringMatching(expected)]);
    expect(await knownSteps("api")).toBe(STEPS);
  });

  it.each([
    [
      answering(302, "", { Location: "https://me:pw@login.example/in?state=x" }),
      /to https:\/\/login.example\/in \(HTTP 302/,
    ],
    [answering(401, "no org id\n"), /no org id.*X-Scope-OrgID: TENANT/],
    [answering(404, "404 page not found"), /HTTP 404.*base URL/],
  ])("ends the run where the call is wrong from the start: %#", async (fail, expected) => {
    const { failure, asked } = await behind(fail);
    const error = await failure();
    expect([error.constructor, error.message, asked.length]).toEqual([UsageError, expect.stringMatching(expected), 1]);
  });

  it("is a warning in every answer", async () => {
    const { failure } = await behind(() => false, {}, { warnings: ["store gateway 2 is down"] });
    for (const error of [await failure("web"), await failure("absent")]) {
      expect(error).toBeInstanceOf(StoreFailure);
      expect(error.message).toMatch(/may be partial \(store gateway 2 is down\)/);
    }
  });

  it("is not a remark on a query's style", async () => {
    const { knownSteps } = await behind(() => false, {}, { warnings: ["PromQL info: metric might not be a counter"] });
    expect(await knownSteps()).toBe(STEPS);
  });
});

describe("a store that hangs", () => {
  const patience = { noticeMs: 50, doubtfulQueryMs: 400, outageMs: 300 };

  it("is announced, and costs a fleet one wait", async () => {
    const { failure, waits, asked } = await behind(() => true, patience);
    const errors = [await failure("web"), await failure("api"), await failure("more")];
    expect(errors.map((error) => error instanceof StoreFailure && /gave no answer/.test(error.message))).toEqual([
      true,
      true,
      true,
    ]);
    expect(waits).toEqual([expect.stringMatching(/^Waiting for Prometheus at http.*has not answered/)]);
    expect(asked.length).toBeLessThanOrEqual(1);
  });

  it("gets one long wait and one short one, where it answered at first", async () => {
    const timeouts: number[] = [];
    const connection = {
      name: "store",
      async get(_endpoint: string, _parameters: object, timeoutMs: number) {
        if (timeouts.push(timeoutMs) === 1) return { result: [], warnings: [] };
        await new Promise((resolve) => setTimeout(resolve, 60));
        return { kind: "silent", cause: "gave no answer", fix: "" } as const;
      },
    };
    const server = new PrometheusServer(connection, () => {}, { ...PATIENCE, outageMs: 50 });
    for (let n = 0; n < 6; n++) await server.ask("query", {}).catch(() => {});
    expect(timeouts).toEqual([PATIENCE.doubtfulQueryMs, PATIENCE.queryMs, PATIENCE.doubtfulQueryMs]);
  });
});
