const LOG_EVERY_MS = 30_000;

/** Shows how far a long job is: on one line of a terminal, which an empty text clears, or now and then in a log. */
export function progressPrinter(): (text: string) => void {
  let loggedAt = performance.now();
  return (text) => {
    if (process.stderr.isTTY && process.env.TERM !== "dumb") process.stderr.write(`\r\u001b[K${text}`);
    else if (text && performance.now() - loggedAt >= LOG_EVERY_MS) {
      loggedAt = performance.now();
      process.stderr.write(`${text}\n`);
    }
  };
}
