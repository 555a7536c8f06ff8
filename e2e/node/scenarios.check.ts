import { startConfinedCluster } from "./cluster.ts";
import { playScenarios } from "./scenarios/play.ts";

playScenarios(startConfinedCluster);
