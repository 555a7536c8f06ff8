// Scalars as kubectl reads them: YAML 1.1's booleans, integers and merge keys, while timestamps stay text.
import { CORE_SCHEMA, Type } from "js-yaml";

const TRUE = /^(y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE = /^(n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/;
const INTEGER = /^[-+]?(0x[\da-fA-F][\da-fA-F_]*|0o[0-7][0-7_]*|0b[01][01_]*|\d[\d_]*)$/;

const boolean = new Type("tag:yaml.org,2002:bool", {
  kind: "scalar",
  resolve: (text: string) => TRUE.test(text) || FALSE.test(text),
  construct: (text: string) => TRUE.test(text),
});

const integer = new Type("tag:yaml.org,2002:int", {
  kind: "scalar",
  resolve: (text: string) => INTEGER.test(text),
  construct: (text: string) => {
    const digits = text.replace(/[-+_]/g, "").replace(/^0(?=[0-7]+$)/, "0o");
    return text.startsWith("-") ? -Number(digits) : Number(digits);
  },
});

const merge = new Type("tag:yaml.org,2002:merge", { kind: "scalar", resolve: (text: string) => text === "<<" });

/** Other tools' tags, such as `!Ref` or `!vault`, turn up in folders of manifests and are not an error. */
const anyTag = (["scalar", "sequence", "mapping"] as const).map((kind) => new Type("", { kind, multi: true }));

export const KUBERNETES_SCHEMA = CORE_SCHEMA.extend({ implicit: [boolean, integer, merge], explicit: anyTag });
