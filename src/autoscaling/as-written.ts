/** What the slim form of an object leaves out. Only the commands keep it: the operator would pay for it in memory. */
export interface AsWritten {
  readonly labels: Readonly<Record<string, string>>;
  /** Without kubectl's copy of the whole object. */
  readonly annotations: Readonly<Record<string, string>>;
  /** The names of the field managers that own a part of its spec. */
  readonly managers: readonly string[];
  /** Those of them that own `spec.replicas`. */
  readonly replicasManagers: readonly string[];
  /** Of a pod template it has only the metadata. A patch that replaces a list must keep all else in it. It may hold credentials. */
  readonly spec: Readonly<Record<string, unknown>>;
}
