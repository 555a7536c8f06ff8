import { playScenarios } from "../node/scenarios/play.ts";
import { startKindCluster } from "./cluster.ts";

playScenarios(startKindCluster);
