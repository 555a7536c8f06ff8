import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { type Command, InvalidArgumentError, Option } from "commander";
import { pino } from "pino";
import { isLabelKey } from "../autoscaling/selector.ts";
import { messageOf, UsageError } from "../common/errors.ts";
import { DEFAULT_SETTINGS } from "../diagnosis/settings.ts";
import { KubeClient } from "../kube/client.ts";
import { loadConnection } from "../kube/kubeconfig.ts";
import { gaugeLabelOf } from "../operator/gauges.ts";
import { keepHeapSmall } from "../operator/heap.ts";
import { type ListenAddress, serve } from "../operator/http-server.ts";
import { Operator } from "../operator/operator.ts";
import {
  addCommonOptions,
  addNamespaces,
  type CommonOptions,
  durationOption,
  numberParser,
  parseNamespace,
  settingsFrom,
} from "./options.ts";
import packageJson from "../../package.json" with { type: "json" };

interface RunOptions extends CommonOptions {
  readonly listen: ListenAddress;
  readonly namespace?: readonly string[];
  readonly copyLabel?: readonly string[];
  readonly flapWindow: number;
  readonly clearAfter: number;
  readonly numberInterval: number;
  readonly requestRate: number;
  readonly leaderElect?: true;
  readonly leaderElectNamespace?: string;
  readonly logLevel: string;
}

const parseRate = numberParser((rate) => rate >= 0.1, "a number of at least 0.1, such as 50");

const EXAMPLES = `
Examples:
  hpa-health run --leader-elect                    as the manifests run it
  hpa-health run --listen 127.0.0.1:8080           from a workstation, on the current context
  hpa-health run --namespace shop --namespace docs with Roles in two namespaces only`;

export function registerRun(program: Command): void {
  const { flapWindowMs, clearAfterMs } = DEFAULT_SETTINGS;
  const command = program
    .command("run")
    .summary("run the operator")
    .description("Run the operator: keep an HpaHealth beside every HPA, and serve /metrics, /healthz and /readyz.")
    .addOption(
      new Option("--listen <address>", "where to serve, as HOST:PORT or :PORT")
        .argParser(parseAddress)
        .default({ port: 8080 }, ":8080"),
    )
    .option("-n, --namespace <name>", "watch only this namespace; may be repeated (default: all)", addNamespaces)
    .option(
      "--copy-label <key>",
      "copy this label from each HPA or its target; may be repeated. The alerts carry those in the chart's copyLabels, or team with kustomize",
      addLabelKey,
    )
    .addOption(durationOption("--flap-window", "how far back replica changes count as flapping", flapWindowMs))
    .addOption(durationOption("--clear-after", "how long a load-dependent finding must be gone to clear", clearAfterMs))
    .addOption(durationOption("--number-interval", "least time between writes that change only numbers", 60_000))
    .option("--request-rate <number>", "most requests a second for writes, Events and evidence", parseRate, 50)
    .option("--leader-elect", "work only while holding the Lease hpa-health")
    .option("--leader-elect-namespace <name>", "where the Lease is (default: the context's or pod's)", parseNamespace)
    .addOption(
      new Option("--log-level <level>", "least level to log")
        .choices(["debug", "info", "warn", "error"])
        .default("info"),
    );
  addCommonOptions(command).addHelpText("after", EXAMPLES).action(run);
}

async function run(options: RunOptions): Promise<void> {
  keepHeapSmall();
  const stopRequested = Promise.race([once(process, "SIGTERM"), once(process, "SIGINT")]);
  const { version } = packageJson;
  const connection = loadConnection(options);
  const client = new KubeClient(connection, `hpa-health/${version}`);
  const log = pino(
    {
      level: options.logLevel,
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    process.stdout,
  );
  const namespaces = options.namespace ?? [];
  const operator = new Operator({
    client,
    settings: { ...settingsFrom(options), flapWindowMs: options.flapWindow, clearAfterMs: options.clearAfter },
    namespaces,
    leaseNamespace: options.leaderElect && (options.leaderElectNamespace ?? connection.namespace),
    copyLabels: options.copyLabel ?? [],
    numberIntervalMs: options.numberInterval,
    requestsPerSecond: options.requestRate,
    version,
    log,
  });

  const server = await serve(options.listen, operator).catch((error: unknown) => {
    throw new UsageError(cannotListen(options.listen, error));
  });
  log.info({ address: addressOf(server), server: client.server, namespaces, version }, "listening");
  await operator.run(stopRequested);
  log.info("stopped");
  // Re-checks that are hours away, and reads that hang, must not keep the process alive.
  process.stdout.write("", () => process.exit(0));
}

function cannotListen({ host = "", port }: ListenAddress, error: unknown): string {
  const cause = (error as NodeJS.ErrnoException).code === "EADDRINUSE" ? "the port is in use" : messageOf(error);
  return `cannot listen on ${host}:${port}: ${cause}; choose another address with --listen`;
}

function addressOf(server: Server): string {
  const { address, family, port } = server.address() as AddressInfo;
  return family === "IPv6" ? `[${address}]:${port}` : `${address}:${port}`;
}

function parseAddress(text: string): ListenAddress {
  const [, bracketed, host, port] = /^(?:(?:\[(.+)\]|([^:]*)):)?(\d+)$/.exec(text) ?? [];
  if (port === undefined || Number(port) > 65_535) {
    throw new InvalidArgumentError("Give HOST:PORT or :PORT, such as 127.0.0.1:8080.");
  }
  return { host: bracketed ?? (host || undefined), port: Number(port) };
}

function addLabelKey(key: string, earlier: readonly string[] = []): string[] {
  if (!isLabelKey(key)) throw new InvalidArgumentError("Give a label's key, such as team or app.kubernetes.io/name.");
  const twin = earlier.find((other) => other !== key && gaugeLabelOf(other) === gaugeLabelOf(key));
  if (twin) throw new InvalidArgumentError(`In Prometheus it would have the same name as ${twin}. Copy only one.`);
  return [...new Set([...earlier, key])];
}
