import { describe, expect, it, onTestFinished, vi } from "vitest";
import { Informer } from "../../src/kube/informer.ts";
import { type Answer, json, stubServer } from "./stub-server.ts";

const object = (name: string, resourceVersion = "1") => ({ metadata: { name, uid: name, resourceVersion } });
const list = (resourceVersion: string, ...names: string[]) =>
  json({ metadata: { resourceVersion }, items: names.map((name) => object(name)) });
const lines = (events: [string, object][]) =>
  events.map(([type, body]) => `${JSON.stringify({ type, object: body })}\n`).join("");

/** A watch that sends these events and then runs to its end. */
const watch =
  (...events: [string, object][]): Answer =>
  (response) => {
    response.write(lines(events));
    setTimeout(() => response.end(), 600);
  };
const brokenWatch =
  (...events: [string, object][]): Answer =>
  (response) =>
    response.write(`${lines(events)}{"type":`, () => setTimeout(() => response.destroy(), 50));

async function run(answers: Answer[]) {
  const count = answers.length;
  const { client, requests } = await stubServer(answers);
  const log: string[] = [];
  const informer = new Informer({
    client,
    path: "/things",
    store: {
      put({ metadata }, watched) {
        if (metadata?.name === "bad") throw new Error("unreadable");
        log.push(`${watched ? "watched" : "listed"} ${metadata?.name}`);
      },
      remove: ({ metadata }) => log.push(`removed ${metadata?.name}`),
      retain: (keys) => log.push(`retained ${[...keys].join()}`),
    },
    maxBackoffMs: () => 10,
    onState: (state) => log.push(state),
    onFailure: () => {},
    onBadObject: () => log.push("passed over"),
  });
  const stop = new AbortController();
  const running = informer.run(stop.signal);
  onTestFinished(() => {
    stop.abort();
    return running;
  });
  await vi.waitUntil(() => requests.length > count, { timeout: 20_000 });
  const calls = requests.map(({ url }) => url.searchParams.get("resourceVersion") ?? "list");
  return { log, calls, requests, informer };
}

describe("the informer", () => {
  it("lists, and then watches from the last version that it saw", async () => {
    const { log, calls } = await run([
      list("5", "a"),
      watch(["ADDED", object("b", "6")], ["DELETED", object("a", "7")], ["BOOKMARK", object("", "9")]),
    ]);
    expect(log).toEqual(["listed a", "retained /a", "current", "watched b", "removed a"]);
    expect(calls).toEqual(["list", "5", "9"]);
  });

  it("resumes a broken watch, and is current only once the backlog is in", async () => {
    const { log, calls } = await run([
      list("5"),
      brokenWatch(["ADDED", object("a", "6")]),
      watch(["ADDED", object("b", "7")]),
    ]);
    expect(log.slice(1)).toEqual(["current", "watched a", "behind", "watched b", "current"]);
    expect(calls).toEqual(["list", "5", "6", "7"]);
  });

  it.each([
    ["has expired", watch(["ERROR", { code: 410 }])],
    ["is ahead of the server", json({ details: { causes: [{ reason: "ResourceVersionTooLarge" }] } }, 504)],
    ["finds the resource gone", json({}, 404)],
  ])("lists again when its watch %s", async (_, failure) => {
    const { log, calls } = await run([list("5", "a"), failure, list("8", "b"), watch()]);
    expect(log.slice(3)).toEqual(["behind", "listed b", "retained /b", "current"]);
    expect(calls).toEqual(["list", "5", "list", "8", "8"]);
  });

  it("drops nothing after a list that broke off", async () => {
    const firstPage = json({ metadata: { continue: "more" }, items: [object("a")] });
    const { log } = await run([firstPage, json({}, 410), list("5", "a", "b")]);
    expect(log).toEqual(["listed a", "listed a", "listed b", "retained /a,/b", "current"]);
  });

  it("tells a refusal from the start from one that comes later", async () => {
    const { log } = await run([json({}, 403), list("5"), json({}, 403)]);
    expect(log).toEqual(["refused", "retained ", "current", "behind"]);
  });

  it("respects a Retry-After that comes within the stream", async () => {
    const { requests } = await run([list("5"), watch(["ERROR", { code: 429, details: { retryAfterSeconds: 1 } }])]);
    expect(requests[2]!.at - requests[1]!.at).toBeGreaterThan(990);
  });

  it("goes on after an object that the store cannot take", async () => {
    const { log } = await run([list("5", "bad", "a"), watch(["ADDED", object("bad")], ["ADDED", object("b")])]);
    expect(log).toEqual(["passed over", "listed a", "retained /bad,/a", "current", "passed over", "watched b"]);
  });

  it("can be made to give up a silent watch without listing again", async () => {
    const { informer, requests } = await run([list("5")]);
    informer.reconnect();
    expect(informer.state).toBe("behind");
    await vi.waitUntil(() => requests.length === 3);
    expect(requests[2]!.url.searchParams.get("resourceVersion")).toBe("5");
  });
});
