import type { Command } from "commander";
import { addQuorumsCommand } from "./quorums.js";

export function addLabCommands(lab: Command): void {
  addQuorumsCommand(lab);
  lab.addHelpText("after", "\nExample:\n  quorlock lab check maekawa-basic --nodes 3");
}
