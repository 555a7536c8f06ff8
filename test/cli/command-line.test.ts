import { spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { load } from "js-yaml";
import { describe, expect, it } from "vitest";
import packageJson from "../../package.json" with { type: "json" };
import { formatSpan, parseDuration } from "../../src/common/duration.ts";
import { displayOf, Page } from "../../src/report/terminal.ts";
import { BUNDLE, checkInput, folderWith, hpaHealth, SHOP } from "./program.ts";

describe.concurrent("the command line", () => {
  it("prints its version", async () => {
    expect(await hpaHealth(["--version"])).toEqual({ code: 0, stdout: `${packageJson.version}\n`, stderr: "" });
  });

  it.each([[[]], [["check"]], [["explain"]]])("has help with examples: %j", async (command) => {
    const { code, stdout } = await hpaHealth([...command, "--help"]);
    expect(stdout).toMatch(/Examples:\n {2}hpa-health /);
    expect(code).toBe(0);
  });

  it.each(["check", "explain", "tune", "replay", "headroom", "fix", "run"])(
    "lists the controller's flags of %s only under --help-all, to which the first help points",
    async (command) => {
      const [first, all] = await Promise.all(["--help", "--help-all"].map((flag) => hpaHealth([command, flag])));
      expect(first!.stdout).toContain("--help-all");
      expect(first!.stdout).not.toMatch(/--tolerance|--sync-period/);
      expect(all).toMatchObject({ code: 0, stdout: expect.stringMatching(/--tolerance[^]*--initial-readiness-delay/) });
    },
  );

  it.each([
    [["chek"], /unknown command 'chek'.*Did you mean check/],
    [["check", "--nope"], /unknown option '--nope'/],
    [["check", "-o", "xml"], /json, yaml/],
    [["check", "--grace-period", "3"], /such as 90s/],
    [["check", "--tolerance", "10%"], /such as 0.1/],
    [["check", "--sync-period", "0"], /above zero/],
    [["run", "--sync-period", "0s"], /above zero/],
    [["check", "-n", "a/../b"], /namespace/],
    [["check", "a", "b"], /too many arguments/],
    [["check", "nope", "-f", "-"], /no HPA "nope"/],
    [["explain"], /missing required argument/],
    [["check"], /kubeconfig/],
  ])("refuses %j in one line", async (args, expected) => {
    const { code, stdout, stderr } = await hpaHealth(args, { input: SHOP });
    expect(stderr).toMatch(/^hpa-health: .*\n$/);
    expect(stderr).toMatch(expected);
    expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
  });

  it("takes several files after one -f, as a shell's * gives them", async () => {
    const [workload, hpa] = SHOP.split("---\n");
    const cwd = folderWith({ "a.yaml": workload!, "b.yaml": hpa!, "c.yml": "" });
    expect((await hpaHealth(["check", "-f", "a.yaml", "b.yaml", "c.yml"], { cwd })).stdout).toContain("log-agent");
  });

  it("prints YAML that a YAML 1.1 reader takes as it takes the JSON", async () => {
    const input = SHOP.replaceAll("name: search", 'name: "no"');
    const { stdout } = await hpaHealth(["check", "-f", "-", "-oyaml"], { input });
    expect(stdout).toContain("name: 'no'");
    const timeless = (value: unknown) => JSON.stringify(value).replace(/\d{4}-[\d-]+T[\d:]+Z/g, "");
    expect(timeless(load(stdout))).toBe(timeless(JSON.parse((await checkInput(input)).stdout)));
  });

  it("reports progress while a server is slow, then one line when it hangs up", async () => {
    const waiting: Socket[] = [];
    let hungUp = false;
    const server = createServer((socket) => (hungUp ? socket.destroy() : waiting.push(socket))).listen(0, "127.0.0.1");
    await once(server, "listening");
    const url = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const config = {
      "current-context": "slow",
      contexts: [{ name: "slow", context: { cluster: "slow" } }],
      clusters: [{ name: "slow", cluster: { server: url } }],
    };
    const kubeconfig = join(folderWith({ config: JSON.stringify(config) }), "config");
    const child = spawn(process.execPath, [BUNDLE, "check", "--kubeconfig", kubeconfig]);
    expect(String(await once(child.stderr, "data"))).toContain(`Reading ${url}: 0 answers so far\n`);

    const ending = Promise.all([text(child.stderr), once(child, "close")]);
    hungUp = true;
    for (const socket of waiting) socket.destroy();
    const [stderr, [code]] = await ending;
    server.close();
    expect(stderr).toMatch(/^(Reading .*\n)*hpa-health: cannot list HPAs: cannot reach the API server .*\n$/);
    expect(code).toBe(2);
  });

  it("ends quietly, with the verdict's code, when its reader has gone", async () => {
    const child = spawn(process.execPath, [BUNDLE, "check", "-f", "-"]);
    child.stdout.destroy();
    child.stdin.end(SHOP);
    expect(await Promise.all([text(child.stderr), once(child, "close")])).toEqual(["", [1, null]]);
  });

  it.each([[[]], [["-o", "json"]], [["-o", "yaml"]], [["--nope\u001b[2J"]]])(
    "lets no escape through: %j",
    async (args) => {
      const nasty = String.raw`"a\e[2J\x9b31m\u202e\r\nb"`;
      const input = SHOP.replaceAll("name: search", `name: ${nasty}`).replace("log-agent", nasty);
      const cwd = folderWith({ "\u001b[31m.yaml": input });
      const { stdout, stderr } = await hpaHealth(["check", "-f", ".", ...args], { cwd });
      expect(stdout + stderr).toContain("[2J");
      expect((stdout + stderr).replaceAll("\n", "")).not.toMatch(/[\p{Cc}\p{Cf}]/u);
    },
  );
});

it.each([
  [true, {}, "\u001b[31mFailing \u001b[0mweb\n"],
  [true, { NO_COLOR: "1" }, "Failing web\n"],
  [true, { TERM: "dumb" }, "Failing web\n"],
  [false, { FORCE_COLOR: "1" }, "Failing web\n"],
])("colours only a terminal that wants it: %s, %j", (isTTY, env, expected) => {
  const page = new Page(displayOf({ isTTY } as NodeJS.WriteStream, env, 80));
  page.paragraph(0, "web", { text: "Failing", colour: "red" });
  expect(page.toString()).toBe(expected);
});

describe("durations", () => {
  it.each(Object.entries({ "0": 0, "90s": 90_000, "1h30m": 5_400_000, "1.5m": 90_000, "250ms": 250 }))(
    "reads %s",
    (written, ms) => expect(parseDuration(written)).toBe(ms),
  );
  it.each(["0s", "200ms", "1.5s", "90s", "2m", "4m30s", "1h", "16h30m", "47h59m"])(
    "prints %s as it is read",
    (text) => {
      expect(formatSpan(parseDuration(text)!)).toBe(text);
    },
  );
  it("rounds what it prints, and gives days from two on", () => {
    const lengths = [3_599_700, 3_661_000, 48 * 3_600_000 - 1, 6.63 * 86_400_000];
    expect(lengths.map(formatSpan)).toEqual(["1h", "1h1m", "2d", "6.6d"]);
  });
  it.each(["", "3", "-1s", "1d", "1m 30s", "s", "9999999h"])("refuses %j", (written) => {
    expect(parseDuration(written)).toBeUndefined();
  });
});
