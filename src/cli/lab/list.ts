import type { Command } from "commander";
import { algorithms } from "../../lab.js";
import { table } from "../text.js";
import { printJson } from "./print.js";

export function addListCommand(lab: Command): void {
  lab
    .command("list")
    .description("name the algorithms")
    .option("--json", "print JSON")
    .addHelpText("after", "\nExample:\n  quorlock lab list")
    .action(({ json }: { json?: boolean }) => {
      if (json) printJson(algorithms);
      else
        console.log(
          table(
            algorithms.map(({ name, summary, flaw }) => [name, flaw ? `Flawed. ${flaw}` : (summary ?? "")]),
          ),
        );
    });
}
