import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, it, onTestFinished } from "vitest";
import { Discovery, readServerMinor } from "../../src/kube/discovery.ts";
import { TooLargeError } from "../../src/kube/errors.ts";
import { listEach } from "../../src/kube/list.ts";
import { apiPathOf } from "../../src/kube/resource.ts";
import { type Answer, json, silence, stubServer } from "./stub-server.ts";

const PODS = { group: "", version: "v1", plural: "pods" };
const plugin = (script: string) => ({ name: "tester", exec: { command: process.execPath, args: ["-e", script] } });

describe("a path", () => {
  it("keeps odd characters inside their segment", () => {
    expect(apiPathOf(PODS, { namespace: "shop", name: "a?b#c %2e", subresource: "scale" })).toBe(
      "/api/v1/namespaces/shop/pods/a%3Fb%23c%20%252e/scale",
    );
  });

  it.each(["", ".", "..", "../secrets"])("is refused for the name %j", (name) => {
    expect(() => apiPathOf(PODS, { namespace: "shop", name })).toThrow("not a valid Kubernetes name");
  });
});

describe("the client", () => {
  it("follows continue tokens over one connection", async () => {
    const { client, requests, connections } = await stubServer([
      json({ metadata: { continue: "next" }, items: [{ n: 1 }, { n: 2 }] }),
      json({ metadata: { resourceVersion: "7" }, items: [{ n: 3 }] }),
    ]);
    const items: unknown[] = [];
    expect(await listEach(client, { path: "/pods" }, (item) => items.push(item))).toBe("7");
    expect(items).toEqual([{ n: 1 }, { n: 2 }, { n: 3 }]);
    expect(requests.map(({ url }) => url.searchParams.get("continue"))).toEqual([null, "next"]);
    expect(connections()).toBe(1);
  });

  describe("with gzip", () => {
    const zipped =
      (body: unknown, code = 200, keep = Infinity): Answer =>
      (response, request) =>
        request.headers["accept-encoding"] === "gzip"
          ? response
              .writeHead(code, { "Content-Encoding": "gzip" })
              .end(gzipSync(JSON.stringify(body)).subarray(0, keep))
          : response.end('"plain"');

    it("reads objects, lists and failures over one connection", async () => {
      const failure = zipped({ message: "no such pod" }, 404);
      const { client, connections } = await stubServer([zipped("größe"), zipped({ items: [{ n: 1 }] }), failure]);
      const items: unknown[] = [];
      expect(await client.request({ path: "/" })).toBe("größe");
      await listEach(client, { path: "/pods" }, (item) => items.push(item));
      expect(items).toEqual([{ n: 1 }]);
      await expect(client.request({ path: "/" })).rejects.toThrow("no such pod");
      expect(connections()).toBe(1);
    });

    it("limits the size after unpacking", async () => {
      const { client } = await stubServer([zipped("x".repeat(100_000))]);
      await expect(client.request({ path: "/", maxBytes: 10_000 })).rejects.toBeInstanceOf(TooLargeError);
    });

    it("takes no answer that is cut short for a whole one", async () => {
      const { client } = await stubServer([zipped({ items: [{ n: 1 }] }, 200, -4)]);
      await expect(listEach(client, { path: "/pods" }, () => {})).rejects.toThrow("unexpected end of file");
    });

    it("gives up on a server that falls silent", async () => {
      const { client } = await stubServer([
        (response) => response.writeHead(200, { "Content-Encoding": "gzip" }).write(gzipSync("{}").subarray(0, 12)),
      ]);
      await expect(client.request({ path: "/", timeoutMs: 200 })).rejects.toThrow(/cannot reach .* \(no answer/);
    });

    it("does not ask for it where compression is disabled", async () => {
      const { client } = await stubServer([zipped("zipped")], {}, { disableCompression: true });
      expect(await client.request({ path: "/" })).toBe("plain");
    });
  });

  it("joins lines and characters that arrive in pieces", async () => {
    const bytes = Buffer.from("größe\nzwei\n");
    const inPieces: Answer = (response) =>
      response.write(bytes.subarray(0, 3), () => setTimeout(() => response.end(bytes.subarray(3)), 20));
    const { client } = await stubServer([inPieces]);
    const lines: string[] = [];
    await client.stream({ path: "/" }, (line) => lines.push(line));
    expect(lines).toEqual(["größe", "zwei"]);
  });

  it.each<[string, Answer]>([
    ["never answers", silence],
    ["falls silent within its answer", (response) => response.write("{")],
    [
      "drips its answer",
      (response) => {
        const timer = setInterval(() => response.write(" "), 20);
        response.on("close", () => clearInterval(timer));
      },
    ],
  ])("gives up on a server that %s", async (_, answer) => {
    const { client } = await stubServer([answer]);
    await expect(client.request({ path: "/", timeoutMs: 200 })).rejects.toThrow(/cannot reach .* \(no answer/);
  });

  it("repeats a throttled read after Retry-After, and leaves a throttled write to its caller", async () => {
    const throttled = json({}, 429, { "Retry-After": "1" });
    const { client, requests } = await stubServer([throttled, json("read"), throttled]);
    expect(await client.request({ path: "/" })).toBe("read");
    expect(requests[1]!.at - requests[0]!.at).toBeGreaterThan(990);
    await expect(client.request({ method: "PATCH", path: "/" })).rejects.toMatchObject({ retryAfterMs: 1000 });
  });

  it("does not wait out a Retry-After that is past its deadline, and believes none of over a minute", async () => {
    const { client } = await stubServer([json({}, 429, { "Retry-After": "3600" })]);
    await expect(client.request({ path: "/", timeoutMs: 10_000 })).rejects.toMatchObject({ retryAfterMs: 60_000 });
  });

  it("gives up on an answer that is over its limit", async () => {
    const { client } = await stubServer([json("x".repeat(2 ** 20))]);
    await expect(client.request({ path: "/", maxBytes: 2 ** 19 })).rejects.toThrow("over the limit of 0.5 MiB");
  });

  it("keeps the code of a failure that is not JSON", async () => {
    const { client } = await stubServer([(response) => response.writeHead(503).end("<html>")]);
    await expect(client.request({ path: "/" })).rejects.toMatchObject({ code: 503, message: "HTTP 503" });
  });

  it("sends the body of a DELETE, which holds its preconditions", async () => {
    const { client } = await stubServer([(response, request) => request.pipe(response)]);
    const body = { preconditions: { uid: "größe" } };
    expect(await client.request({ method: "DELETE", path: "/", body })).toEqual(body);
  });

  it("sends nothing when it is stopped at the last moment", async () => {
    const { client, requests } = await stubServer([json({})]);
    const beforeSend = () => {
      throw new Error("no longer the leader");
    };
    await expect(client.request({ path: "/", beforeSend })).rejects.toThrow("no longer the leader");
    expect(requests).toEqual([]);
  });

  it("reads a token file again when its token is rejected", async () => {
    const folder = mkdtempSync(join(tmpdir(), "hpa-health-"));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const tokenFile = join(folder, "token");
    writeFileSync(tokenFile, "old\n");
    const { client, requests } = await stubServer([json({}), json({}, 401), json({})], {
      user: { name: "tester", tokenFile },
    });
    await client.request({ path: "/" });
    writeFileSync(tokenFile, "new\n");
    await client.request({ path: "/" });
    expect(requests.map(({ authorization }) => authorization)).toEqual(["Bearer old", "Bearer old", "Bearer new"]);
  });

  it("runs a credential plugin once for many requests", async () => {
    const user = plugin("console.log(JSON.stringify({ status: { token: String(process.pid) } }))");
    const { client, requests } = await stubServer([json({}), json({})], { user });
    await Promise.all([client.request({ path: "/" }), client.request({ path: "/" })]);
    expect(requests[0]!.authorization).toMatch(/^Bearer \d+$/);
    expect(requests[1]!.authorization).toBe(requests[0]!.authorization);
  });

  it("does not quote a plugin that prints a bare token", async () => {
    const { client } = await stubServer([], { user: plugin("console.log('s3cret')") });
    const { message } = await client.request<Error>({ path: "/" }).catch((error) => error);
    expect(message).toContain("printed no ExecCredential");
    expect(message).not.toContain("s3cret");
  });
});

describe("discovery", () => {
  it("tells which kinds have a scale, and asks once", async () => {
    const resources = [
      { name: "rollouts", kind: "Rollout" },
      { name: "rollouts/scale", kind: "Scale" },
      { name: "workflows", kind: "Workflow" },
    ];
    const { client, requests } = await stubServer([json({ versions: [{ version: "v1" }] }), json({ resources })]);
    const discovery = new Discovery(client);
    await discovery.kindsOf("argoproj.io");
    expect(await discovery.kindsOf("argoproj.io")).toMatchObject([
      { kind: "Rollout", plural: "rollouts", scalable: true },
      { kind: "Workflow", scalable: false },
    ]);
    expect(requests).toHaveLength(2);
  });

  it("does not take a failure for an absent group", async () => {
    const discovery = new Discovery((await stubServer([json({}, 503), json({}, 404)])).client);
    await expect(discovery.kindsOf("a.io")).rejects.toMatchObject({ code: 503 });
    expect(await discovery.kindsOf("a.io")).toEqual([]);
  });

  it("reads the minor version of a managed cluster", async () => {
    expect(await readServerMinor((await stubServer([json({ minor: "34+" })])).client)).toBe(34);
  });
});
