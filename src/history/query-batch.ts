// Sends the queries of several HPAs in one request, where they ask about the same times.
import { setImmediate as nextTurn } from "node:timers/promises";
import { groupBy } from "../common/group-by.ts";
import type { Answer } from "./answer.ts";
import type { Endpoint, Parameters } from "./connect.ts";
import type { Store } from "./prometheus-server.ts";
import { inOne, partsOf } from "./promql.ts";

interface Waiting {
  readonly endpoint: Endpoint;
  readonly parameters: Parameters;
  readonly resolve: (answer: Answer) => void;
  readonly reject: (error: unknown) => void;
}

const BATCH_LABEL = "hpa_health_batch";
/** Of the encoded queries. Proxies commonly refuse a request line of over 8 KiB. */
const MOST_CHARACTERS = 7000;

/** It sends in rounds, each once the one before is answered. That keeps the HPAs in step, so that their queries match. */
export class QueryBatch implements Store {
  readonly name: string;
  readonly #store: Store;
  readonly #waiting: Waiting[] = [];
  #isSending = false;

  constructor(store: Store) {
    this.name = store.name;
    this.#store = store;
  }

  ask(endpoint: Endpoint, parameters: Parameters): Promise<Answer> {
    const answer = new Promise<Answer>((resolve, reject) =>
      this.#waiting.push({ endpoint, parameters, resolve, reject }),
    );
    if (!this.#isSending) void this.#sendRounds();
    return answer;
  }

  async #sendRounds(): Promise<void> {
    this.#isSending = true;
    await nextTurn();
    while (this.#waiting.length > 0) {
      await Promise.all(requestsFor(this.#waiting.splice(0)).map((request) => this.#send(request)));
      await nextTurn();
    }
    this.#isSending = false;
  }

  /** A failure or a warning may be about one HPA only, so after either each is asked alone. */
  async #send(request: readonly Waiting[]): Promise<void> {
    const queries = request.map(({ parameters }) => parameters.query ?? "");
    const together = { ...request[0]?.parameters, query: inOne(queries, BATCH_LABEL) };
    const answer = queries.length > 1 && (await this.#store.ask("query_range", together).catch(() => undefined));
    if (answer && answer.warnings.length === 0) {
      const parts = partsOf(queries, answer.result, BATCH_LABEL);
      for (const [index, { resolve }] of request.entries()) resolve({ result: parts[index] ?? [], warnings: [] });
      return;
    }
    await Promise.all(
      request.map((one) => this.#store.ask(one.endpoint, one.parameters).then(one.resolve, one.reject)),
    );
  }
}

/** Raw samples cannot be labelled, so each query for those goes alone. */
function requestsFor(waiting: readonly Waiting[]): Waiting[][] {
  const alike = groupBy(waiting, (one) => {
    const { start, end, step } = one.parameters;
    return one.endpoint === "query_range" ? [start, end, step].join() : one;
  });
  return [...alike.values()].flatMap(withinLength);
}

function withinLength(alike: readonly Waiting[]): Waiting[][] {
  const requests: Waiting[][] = [];
  let room = 0;
  for (const one of alike) {
    const { length } = encodeURIComponent(one.parameters.query ?? "");
    if (length > room) {
      requests.push([]);
      room = MOST_CHARACTERS;
    }
    requests.at(-1)?.push(one);
    room -= length;
  }
  return requests;
}
