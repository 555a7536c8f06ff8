/** The one way in which a report writes a time. It is in UTC. */
export function momentText(time: number | string): string {
  return new Date(time).toISOString().slice(0, 16).replace("T", " ");
}
