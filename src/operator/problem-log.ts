import type { Logger } from "pino";
import { plainText } from "../common/plain-text.ts";

const REPEAT_AFTER_MS = 60_000;
const TEXT_LIMIT = 1000;

/** Logs a fault once a minute, however often it is retried and however many objects it hits. */
export class ProblemLog {
  readonly #log: Logger;
  readonly #recent = new Set<string>();
  readonly #lacking = new Set<string>();

  constructor(log: Logger) {
    this.#log = log;
  }

  /** For what the operator can do without, such as the permission to read an optional kind. It is logged once. */
  lacks(what: string): void {
    if (this.#lacking.has(what)) return;
    this.#lacking.add(what);
    this.#log.warn(`working without ${what}; docs/operations.md says what that leaves out`);
  }

  /** `fault` tells it from other faults, where the text differs from one object to the next. */
  report(text: string, fields: object = {}, fault = text): void {
    if (this.#recent.has(fault)) return;
    this.#recent.add(fault);
    setTimeout(() => this.#recent.delete(fault), REPEAT_AFTER_MS).unref();
    this.#log.error(fields, plainText(text, TEXT_LIMIT));
  }
}
