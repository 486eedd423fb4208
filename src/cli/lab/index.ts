import type { Command } from "commander";

export function addLabCommands(lab: Command): void {
  lab.addHelpText("after", "\nExample:\n  quorlock lab check maekawa-basic --nodes 3");
}
