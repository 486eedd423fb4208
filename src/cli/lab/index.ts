// This folder ships unbundled, and of the rest of src/cli only text.ts does, so nothing here may import the others.
import type { Command } from "commander";
import { addCheckCommand } from "./check.js";
import { addCheckProtocolCommand } from "./check-protocol.js";
import { addCompareCommand } from "./compare.js";
import { addListCommand } from "./list.js";
import { addPlayCommand } from "./play.js";
import { addQuorumsCommand } from "./quorums.js";
import { addReplayCommand } from "./replay.js";
import { addSimulateCommand } from "./simulate.js";

export function addLabCommands(lab: Command): void {
  addListCommand(lab);
  addSimulateCommand(lab);
  addCompareCommand(lab);
  addCheckCommand(lab);
  addCheckProtocolCommand(lab);
  addReplayCommand(lab);
  addQuorumsCommand(lab);
  addPlayCommand(lab);
  lab.addHelpText("after", "\nExample:\n  quorlock lab check maekawa-basic --nodes 3");
}
