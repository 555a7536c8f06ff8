import { plainText } from "../common/plain-text.ts";

// What goes to standard error, and so stays out of the output that a program reads.
const ERROR_LENGTH_LIMIT = 1000;

export function printError(message: string): void {
  process.stderr.write(`hpa-health: ${plainText(message, ERROR_LENGTH_LIMIT)}\n`);
}

export function printAside(text: string): void {
  process.stderr.write(`${plainText(text, Infinity)}\n`);
}
