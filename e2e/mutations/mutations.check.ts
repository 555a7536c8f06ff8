// Makes small edits to a sound service, alone and in pairs, asks about each at rest, and then triples its load.
// No edit says what it should lead to. traffic.ts works that out from the load and the Ready pods:
//
//   short     The load is more than they can serve within their CPU limits, for most of a grace period.
//   followed  None needs over 70% of its CPU request, for all of that time.
//   strained  Anything between. Whether that is enough is a matter of the target, so any answer is right.
//
// An answer is wrong in three ways:
//
//   - One that fell short is Healthy under the load, to the operator or to `check`, and its HPA is not pinned.
//   - One that fell short was said to hold.
//   - One that followed is Degraded or Failing, at rest or under the load, or was said not to hold. But pods can follow
//     in spite of a true fault, so this counts only where Kubernetes itself shows no trouble (`Mutant.troubles`): the
//     HPA's conditions and readings are sound, all its pods are Ready, and there are not twice too many. Where it
//     shows any, every alarm passes, since this test does not judge reasons. The scenarios do.
//
// "Cannot tell" is never wrong, and foretells nothing. Every edit is in place before the questions are asked, so none
// stands for a registry that fails tomorrow.
//
// For other pairs: make mutations DIFFERENTIAL_SEED=7. For a few edits: make mutations MUTANTS=max-3,paused+tainted
import { beforeAll, expect, test } from "vitest";
import { isAlarm } from "../scenarios/expectation.ts";
import { editNamed, EDITS, pairsOf } from "./edits/index.ts";
import { Mutant } from "./mutant.ts";
import { type Outcome, runTrial } from "./trial.ts";

const SEED = Number(process.env.DIFFERENTIAL_SEED ?? 1);
const PAIRS = Number(process.env.MUTATION_PAIRS ?? 30);
const ONLY = process.env.MUTANTS?.split(",").map((name) => name.split("+").map(editNamed));

const MUTANTS = [[], ...(ONLY ?? [...EDITS.map((edit) => [edit]), ...pairsOf(SEED, PAIRS)])].map(
  (edits, index) => new Mutant(edits, index),
);

let outcomes: Map<Mutant, Outcome>;

beforeAll(async () => {
  outcomes = await runTrial(MUTANTS);
}, 900_000);

function wrongAnswers({ service }: Mutant, outcome: Outcome): string[] {
  const { coping, troubles, headroom, checkAtRest, checkUnderLoad, operatorUnderLoad } = outcome;
  const underLoad = Object.entries({ "check under load": checkUnderLoad, "the operator": operatorUnderLoad });
  const said = ([who, { state, reason, message }]: (typeof underLoad)[number]) =>
    `${who}: ${state} ${reason}: ${message}`;
  if (coping === "short") {
    const isPinned = service.hpa.spec.minReplicas === service.hpa.spec.maxReplicas;
    const healthy = underLoad.filter(([, { state }]) => state === "Healthy" && !isPinned);
    return [...healthy.map(said), ...(headroom.holds === true ? ["headroom: holds"] : [])];
  }
  if (coping === "strained" || troubles.length > 0) return [];
  const alarms = [...Object.entries({ "check at rest": checkAtRest }), ...underLoad].filter(([, status]) =>
    isAlarm(status),
  );
  return [...alarms.map(said), ...(headroom.holds === false ? [`headroom: will not hold: ${headroom.message}`] : [])];
}

test("the unedited service follows its load, and is said to", () => {
  expect(outcomes.get(MUTANTS[0]!)).toMatchObject({
    coping: "followed",
    troubles: [],
    headroom: { holds: true },
    checkAtRest: { state: "Healthy" },
    checkUnderLoad: { state: "Healthy" },
    operatorUnderLoad: { state: "Healthy" },
  });
});

test.for(MUTANTS.slice(1).map((mutant) => [mutant.name, mutant] as const))("%s gets no wrong answer", ([, mutant]) => {
  const outcome = outcomes.get(mutant)!;
  expect(
    wrongAnswers(mutant, outcome),
    `${outcome.coping}, with ${outcome.ready} Ready\n${mutant.stage.timeline()}\n`,
  ).toEqual([]);
});

test.skipIf(ONLY)("where one that was said to hold evicted another workload, that was named", () => {
  const evicting = [...outcomes.values()].filter(({ headroom, evicted }) => headroom.holds && evicted.length > 0);
  expect(evicting).not.toEqual([]);
  for (const { headroom, evicted } of evicting)
    expect(headroom.evicts).toMatchObject(evicted.map((name) => ({ name })));
});

test.skipIf(ONLY)("three quarters of those that fall short are foretold at rest", () => {
  const all = [...outcomes.values()];
  const [short, strained, followed] = ["short", "strained", "followed"].map((how) =>
    all.filter(({ coping }) => coping === how),
  );
  const foretold = short!.filter(({ checkAtRest, headroom }) => isAlarm(checkAtRest) || headroom.holds === false);
  const untroubled = followed!.filter(({ troubles }) => troubles.length === 0);
  console.log(
    `Seed ${SEED}: ${EDITS.length} edits and ${PAIRS} pairs. ${short!.length} fell short, and ${foretold.length} of those were foretold. ` +
      `${strained!.length} were strained. ${followed!.length} followed, ${untroubled.length} of them with no trouble.`,
  );
  expect(foretold.length).toBeGreaterThanOrEqual(0.75 * short!.length);
});
