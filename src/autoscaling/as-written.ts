/**
 * The parts of an object that its slim form leaves out. Only the commands keep them, since they would cost the operator
 * too much memory.
 */
export interface AsWritten {
  readonly labels: Readonly<Record<string, string>>;
  /** Without kubectl's copy of the whole object. */
  readonly annotations: Readonly<Record<string, string>>;
  /** The names of the field managers that own a part of its spec. */
  readonly managers: readonly string[];
  /** Those of them that own `spec.replicas`. */
  readonly replicasManagers: readonly string[];
  /**
   * The spec, with only the metadata of a pod template. A patch that replaces a list needs it to repeat the other
   * items. It may hold credentials.
   */
  readonly spec: Readonly<Record<string, unknown>>;
}
